"""Rules for cleaning, splitting and classifying names."""

import re
from functools import lru_cache

from _byline.extract.authors.keywords import (
    AGENCIES,
    AUTHOR_LABELS,
    COMPANY_WORDS,
    CONJUNCTIONS,
    JOB_TITLES,
    LABEL_PREFIXES,
    NEWSROOM_WORDS,
)
from _byline.extract.language.normalization import make_name_key

# The longest real names are institution names of about 50 characters.
MAX_NAME_CHARS = 70
_MAX_NAME_WORDS = 7
# Sufficient for a credit that lists a few dozen authors.
MAX_CREDIT_CHARS = 600

_HARD_SEPARATOR = re.compile(r",(?! [JS]r\b)|[;|/•·∙⋅ㆍ、，；｜丨／،()（）\[\]【】《》<>]")
_SEPARATOR = re.compile(f"{_HARD_SEPARATOR.pattern}| (?:[-–—ـ~+]|And|AND|UND|{'|'.join(sorted(CONJUNCTIONS))}) ")
_UNSPACED_LABEL = re.compile(r"[^\x00-\x7f]{0,8}?(?:作者|记者|記者|撰文|著者|執筆|筆者|投稿者|通讯员)[:： ]?")
_LABEL_WORD = re.compile(r"([^ :：]{1,14})[ :：]+")
_HONORIFIC = re.compile(
    r"\b(?:(?:Dr|DR|dr|Dra|Prof|PROF|prof|Mr|Mrs|Ms|Rev|Mag|Dipl\.-\w{2,6}|[Dd]ott(?:\.ssa)?|lek|Doç"
    r"|д-р|أ\.د|د|الدكتورة?|ดร|ผศ|รศ|डॉ)(?:\. ?| )"
    r"(?:(?:med|phil|hab)\. )?){1,3}"
)
# Words that start the text after a name, and that the NER model may include in the name.
_TRAILING_VERBS = frozenset("published posted updated veröffentlicht aktualisiert publié publicado pubblicato".split())
_PREPOSITIONS = frozenset("in on at for from with am um für mit aus le à pour en para por per op voor".split())
_ARTICLES = ("le", "la", "el", "o", "a", "il", "the")
# Job titles are often compounded or inflected, so these match as substrings.
_JOB = re.compile(r"redak?t(?:eur|or|ör|tor|tric)|[ck]orr?[ei]spond|report[eö]r|journalist|leiter(?:in)?\b|\bchef")
_DEGREE = re.compile(
    r"(?:Ph\.? ?D|M\.?D|M\.?Sc?|M\.A|MBA|MPH|RDN?|RN|CPA|CFP|CFA|CEPF|CPP|VMD|RVT|LCSW|DVM|DDS|Esq|J\.D)\b\.?"
)
_SUFFIX = re.compile(rf"(?: {_DEGREE.pattern}| skrifar| yazdı| द्वारा| ?(?:기자|특파원|記者|记者|报道|報導)|['’]s)$")
_GENERATIONAL_SUFFIX = re.compile(r"(?:Jr|Sr)\.?|I{2,3}")
_ABBREVIATED_END = re.compile(r"(?:\b\w|\b(?:Jr|Sr|Inc|Ltd|Co))\.$")
_STRIP_CHARS = " \t\n,;:|/\\-–—ـ·•∙*~=_\"'“”„«»()（）[]【】<>：，。、！!?©®™@#&+\u200b\u200e\u200f\ufeff"
_NOT_A_NAME = re.compile(r"://|www\.|\.com/|\w@\w|[{}<>=%$:]|\d[./-]\d|\b\d{4}\b|[0-9a-f]{16}|^\W*\d+\W*$")
_DOMAIN = re.compile(r"\w\.(?:com|org|net|de|at|ch|fr|es|it|nl|pl|ru|ua|uk|tr|in|br|io|co|tv)\b", re.I)
_AGENCY_NAMES = """Associated Press, Agence France-Presse, Deutsche Presse-Agentur, Press Association, Canadian Press,
    Press Trust of India, Europa Press, Anadolu Ajansı, Anadolu Agency, İhlas Haber Ajansı, Demirören Haber Ajansı,
    РИА Новости, أ ف ب, أ ش أ, د ب أ, فرانس برس"""
_AGENCY_KEYS = frozenset(map(make_name_key, _AGENCY_NAMES.split(",")))

# The keys of default CMS account names, and of placeholders for a missing name.
_PLACEHOLDER = re.compile(
    r".{0,12}admin(?:istrat(?:or|eur)|istrador)?\d*|админ(?:истратор)?|管理员|管理員|管理者|관리자"
    r"|(?:wp|cms|web|site|content|super|news)?(?:user|editor|manager|import|team(?=\d)|redakteur(?=\d))\d*|cms"
    r"|webmaster|root|test|authors?|(?:des|der)?autor(?:in|s)?|auteur|guest|gast|default|system|none|null|undefined|na"
    r"|unknown|unbekannt|anonym(?:ous|e)?|by|von|name|publisher|wordpress|nobyline|noauthor|authorname|佚名|未知|不详|匿名|作者"
    # Navigation and advertising, which templates put where a byline would be.
    r"|skip(?:to)?(?:main)?(?:navigation|content)|sponsored(?:by.*|content|links)?|advertisement|pressrelease"
    r"|(?:read|view|show|learn)(?:more|all|profile)|(?:sign|log)(?:in|up)|share|subscribe|follow|home|uncategorized"
)


@lru_cache(maxsize=4096)
def get_cached_name_key(name: str) -> str:
    """Return `make_name_key(name)`, cached because candidate generation normalizes the same names repeatedly."""
    return make_name_key(name)


@lru_cache(maxsize=4096)
def clean_name(text: str) -> str | None:
    """Return `text` without surrounding labels, honorifics and punctuation, or None if it cannot be a name."""
    name = " ".join(text.replace("\xad", "").split()).strip(_STRIP_CHARS)
    if len(name) > MAX_NAME_CHARS:
        return None
    name = name[_get_label_length(name) :].lstrip(_STRIP_CHARS).removeprefix("the ")
    if honorific := _HONORIFIC.match(name):
        name = name[honorific.end() :]
    name = _SUFFIX.sub("", name).strip(_STRIP_CHARS)
    if "(" not in name:
        name = name.partition(")")[0]
    rest, _, last = name.rpartition(" ")
    is_connective = (last in _PREPOSITIONS and not rest.islower()) or last in CONJUNCTIONS
    if rest and (is_connective or last.lower() in _TRAILING_VERBS):
        name = rest
    if not _ABBREVIATED_END.search(name):
        name = name.rstrip(_STRIP_CHARS + ".")
    key = get_cached_name_key(name)
    if (
        len(key) < 2
        or len(name) < 2
        or name.count(" ") >= _MAX_NAME_WORDS
        or _NOT_A_NAME.search(name)
        or name.count("(") > name.count(")") + text.rstrip().endswith(")")
        or _PLACEHOLDER.fullmatch(key)
    ):
        return None
    return None if _DEGREE.fullmatch(name) or _GENERATIONAL_SUFFIX.fullmatch(name) else name


def _get_label_length(text: str) -> int:
    """Return the length of the author label at the start of `text`, such as "Posted by:", or 0 if there is none."""
    if label := _UNSPACED_LABEL.match(text):
        return label.end()
    length = position = 0
    while (word := _LABEL_WORD.match(text, position)) and (
        word[1].lower() in AUTHOR_LABELS.words or word[1].lower() in LABEL_PREFIXES
    ):
        position = word.end()
        length = position if word[1].lower() in AUTHOR_LABELS.words else length
    # "Di" is also a given name. As a label, it is rarely followed by a single word.
    return 0 if text[:length] == "Di " and " " not in text[length:] else length


def split_credit_parts(text: str) -> list[str]:
    """Split `text` at separators, and return the cleaned parts that can be names."""
    return [name for part in _SEPARATOR.split(text[:MAX_CREDIT_CHARS]) if (name := clean_name(part))]


def parse_single_name(text: str) -> list[str]:
    """Return `text` as a list of one cleaned name, or an empty list if it has a hard separator or is not a name.

    Conjunctions and dashes are allowed, as in "Food and Water Watch".
    """
    name = None if _HARD_SEPARATOR.search(text.strip(_STRIP_CHARS)) else clean_name(text)
    return [name] if name else []


def split_credit(text: str) -> list[str]:
    """Return the distinct names in the credit `text`, such as "By Ann Roe, Staff Writer, and Bo Li"."""
    return list(dict.fromkeys(name for name in split_credit_parts(" ".join(text.split())) if not has_job_title(name)))


def reorder_inverted_name(text: str) -> str:
    """Convert an inverted name such as "Roe, Ann B." to "Ann B. Roe". Return any other `text` unchanged."""
    family_name, comma, given_name = text.partition(", ")
    if not comma:
        return text
    first, *initials = given_name.split() or [""]
    is_inverted = family_name.istitle() and " " not in family_name and first.istitle() and "," not in given_name
    if is_inverted and all(len(initial) <= 2 for initial in initials) and not is_organization(family_name):
        return f"{given_name} {family_name}"
    return text


def strip_trailing_honorific(label: str) -> str:
    """Return `label`, the text before a name, without a trailing honorific such as "Dr." or "le Dr"."""
    for honorific in _HONORIFIC.finditer(label):
        if honorific.end() == len(label):
            rest, _, article = label[: honorific.start()].rstrip().rpartition(" ")
            return f"{rest} " if article in _ARTICLES else label[: honorific.start()]
    return label


def has_job_title(text: str) -> bool:
    """Return True if `text` contains a job title."""
    return JOB_TITLES.matches_text(text) or bool(_JOB.search(text.lower()))


def is_account_name(name: str) -> bool:
    """Return True if `name` has the form of a username, such as "ann_roe" or "aroe2"."""
    return " " not in name and ("_" in name or (name.islower() and name[-1].isdigit()))


def is_agency(name: str) -> bool:
    """Return True if `name` is a news agency, or contains the abbreviation of one."""
    if AGENCIES.matches_text(name):
        # Some abbreviations are also given names, as in "Ani Roe".
        return " " not in name or not name.istitle()
    return get_cached_name_key(name) in _AGENCY_KEYS


def is_organization(name: str) -> bool:
    """Return True if `name` contains an agency, newsroom or company keyword, or a domain name."""
    return (
        is_agency(name)
        or NEWSROOM_WORDS.matches_text(name)
        or COMPANY_WORDS.matches_text(name)
        or bool(_DOMAIN.search(name))
    )
