"""Language detection: the declared language, unless the script or the stop words of the text contradict it."""

import re
import unicodedata
from collections import Counter
from functools import cache, lru_cache

from _byline.extract.html.dom import Dom
from _byline.extract.html.structured_data import StructuredData
from _byline.extract.language.stopwords import STOP_WORDS

# The sample consists of prefixes of long blocks, so that one long English notice cannot dominate it.
SAMPLE_BLOCKS, SAMPLE_CHARS = 10, 110
# Related languages such as Danish and Norwegian share most stop words, so only a large margin overrides a declaration.
MIN_OVERRIDE_RATIO, MIN_OVERRIDE_WORDS = 2, 5
# With this many stop words of the declared language, no other language reached that margin on any of 3,000 pages.
MIN_CONFIRMATION_WORDS = 14
# Non-Latin text quotes Latin names and code, but Latin text rarely has this ratio of non-Latin letters.
MIN_NON_LATIN_RATIO = 0.25

# The key is the first word of a letter's Unicode name. The most common language is listed first.
_LANGUAGES_BY_SCRIPT = {
    script: languages.split()
    for script, languages in {
        "CJK": "zh ja",
        "HIRAGANA": "ja",
        "HANGUL": "ko",
        "CYRILLIC": "ru uk bg sr mk be kk ky mn tg tt ba uz",
        "ARABIC": "ar fa ur ps ku ug sd",
        "DEVANAGARI": "hi mr ne sa",
        "GREEK": "el",
        "HEBREW": "he yi",
        "THAI": "th",
        "BENGALI": "bn as",
        "TAMIL": "ta",
        "TELUGU": "te",
        "KANNADA": "kn",
        "MALAYALAM": "ml",
        "GUJARATI": "gu",
        "GURMUKHI": "pa",
        "ORIYA": "or",
        "SINHALA": "si",
        "GEORGIAN": "ka",
        "ARMENIAN": "hy",
        "ETHIOPIC": "am ti",
        "KHMER": "km",
        "LAO": "lo",
        "MYANMAR": "my",
        "TIBETAN": "bo dz",
    }.items()
}
_NON_LATIN_LANGUAGES = {language for languages in _LANGUAGES_BY_SCRIPT.values() for language in languages} - {
    "sr",
    "kk",
    "uz",
    "ku",
}
# Short stop word lists, sufficient to detect the languages that are missing from STOP_WORDS.
_EXTRA_STOP_WORDS = {
    "hu": "a az és hogy nem is egy meg van volt már csak még de mint el ki ez azt vagy kell szerint után között pedig",
    "sk": "a v sa na je že s z o aj ako do to po sú ale by si za pre od už bol však podľa ktoré ktorý nie len alebo",
    "sl": "je in v na se da za so z ki pa s tudi ne bi po bo iz kot ali še pri od ter ker že lahko zaradi bil tem",
    "hr": "i je u na se da za su od s a koji će ne iz o što to kao sa bi ali nije koja koje ili biti kako zbog nakon",
    "lt": "ir kad į su yra iš buvo tai bet kaip ar o nuo apie per dėl jo savo tik taip pat po iki jau dar kai ne",
    "lv": "un ir ar par no ka uz kas arī lai bet to vai kā pēc nav tā līdz bija pie tas gan jau vēl tiek savu",
    "et": "ja on ei et ka oli kui see mis ta oma aga ning siis või kes seda veel nii juba selle pole kuid üle",
    "vi": "và của là có trong được cho không các với một những này đã người để khi đến về từ cũng như sẽ tại",
    "ca": "de la i el que a en les els per amb un una del no és al més dels com però ha han aquest aquesta seva també",
    "tl": "ang ng sa na mga at ay si ni para hindi ito kung may ko mo siya niya lang din rin naman nang dahil",
    "is": "og að í á er sem um við til ekki var með það af fyrir en hann hefur frá eru þar því eftir hafa",
    "sq": "të e në dhe i për me që një nga se është ka do më së nuk u janë si edhe por ishte kanë",
    "sw": "na ya wa kwa katika ni za la kuwa cha hiyo kama huo lakini hata kwamba baada vya ili pia",
    "bg": "и на в за да се от е с че не по са ще като това които който към но си след има беше много само през",
    "sr": "и је у на се да за су од са а који ће не из о што то као би али није која које или како због",
    "ur": "کے میں کی ہے اور سے کا کو نے پر کہ ہیں یہ بھی ایک تھا کیا نہیں لیے اس ان وہ",
    "mr": "आहे आणि या हे व आहेत तर ते नाही मध्ये यांनी केली होते करण्यात त्यामुळे पण",
}
_ALIASES = {"nb": "no", "nn": "no", "iw": "he", "in": "id", "jp": "ja", "cn": "zh", "cz": "cs", "dk": "da", "ua": "uk"}
_ALIASES |= {"gr": "el", "kr": "ko", "us": "en", "fil": "tl", "cmn": "zh", "yue": "zh", "eng": "en", "deu": "de"}
_LANGUAGE_META_KEYS = ("content-language", "og:locale", "dc.language", "language")
_LANGUAGE_TAG_PATTERN = re.compile(r"\s*([a-z]{2,3})(?![a-z])(?:[-_](?:[a-z]{4}[-_])?([a-z]{2})(?![a-z]))?")


def detect_language(dom: Dom, structured_data: StructuredData, url: str | None) -> str | None:
    """Return the ISO 639-1 code of the page's language, or None if it is neither declared nor detectable."""
    declared, _ = _get_declared_locale(structured_data)
    long_texts = [
        text[:SAMPLE_CHARS] for text in dom.block_texts[:: len(dom.block_texts) // 150 + 1] if len(text) >= SAMPLE_CHARS
    ]
    if len(long_texts) < SAMPLE_BLOCKS:
        long_texts = [text[:SAMPLE_CHARS] for text in sorted(dom.block_texts, key=len)[-SAMPLE_BLOCKS:]]
    sample = " ".join(
        [structured_data.title[:SAMPLE_CHARS], *long_texts[:: len(long_texts) // SAMPLE_BLOCKS or 1][:SAMPLE_BLOCKS]]
    ).lower()
    script = _detect_script(sample)
    if script is None:
        return declared
    script_languages = _LANGUAGES_BY_SCRIPT.get(script)
    if declared and (declared not in script_languages if script_languages else declared in _NON_LATIN_LANGUAGES):
        declared = None
    if script == "CJK":
        # Japanese prose always contains kana, but a page of a few words may not.
        return declared if declared and len(sample) < SAMPLE_CHARS else "zh"

    words = sample.split()
    # Without a declaration, only English can be confirmed early: it has no closely related language.
    default_language = declared or ("" if script_languages else "en")
    if (
        default_language in STOP_WORDS
        and len(STOP_WORDS[default_language].intersection(words)) >= MIN_CONFIRMATION_WORDS
    ):
        return default_language
    index = _build_stop_word_index()
    votes = Counter([language for word in index.keys() & words for language in index[word]])
    candidates = [
        code for code in votes if (code in script_languages if script_languages else code not in _NON_LATIN_LANGUAGES)
    ]
    expected = declared or (script_languages[0] if script_languages else _get_tld_language(url))
    best = max(sorted(candidates), key=lambda code: (votes[code], code == expected, code == "en"), default=None)
    if not declared:
        return (
            best
            if best and (votes[best] > 1 or not script_languages)
            else script_languages[0]
            if script_languages
            else None
        )
    # A declared language without a stop word list gets no votes while related languages get many, so only English can
    # override it.
    is_comparable = declared in STOP_WORDS or declared in _EXTRA_STOP_WORDS or best == "en"
    if best and is_comparable and votes[best] >= max(MIN_OVERRIDE_WORDS, MIN_OVERRIDE_RATIO * votes[declared]):
        return best
    return declared


def detect_region(structured_data: StructuredData, url: str | None) -> str | None:
    """Return the lowercase country code from the TLD of `url`, else from the declared locale, or None."""
    return _get_country_tld(url) or _get_declared_locale(structured_data)[1]


def _get_declared_locale(structured_data: StructuredData) -> tuple[str | None, str | None]:
    """Return the first language and the first region that `structured_data` declares."""
    return _parse_language_tags(
        structured_data.lang[:20],
        *[structured_data.meta[name][0][:20] for name in _LANGUAGE_META_KEYS if name in structured_data.meta],
    )


@lru_cache(maxsize=256)
def _parse_language_tags(*tags: str) -> tuple[str | None, str | None]:
    matches = [match for tag in tags if (match := _LANGUAGE_TAG_PATTERN.match(tag.lower()))]
    locales = [(code, match[2]) for match in matches if len(code := _ALIASES.get(match[1], match[1])) == 2]
    return locales[0][0] if locales else None, next((region for _, region in locales if region), None)


def _get_country_tld(url: str | None) -> str | None:
    host = (url or "").partition("//")[2].partition("/")[0].partition("?")[0]
    tld = host.rpartition(".")[2].partition(":")[0].lower()
    # These country TLDs are used worldwide as generic TLDs.
    is_generic = tld in ("io", "co", "tv", "me", "ai", "fm", "ly", "to", "cc", "gg")
    return tld if len(tld) == 2 and tld.isalpha() and not is_generic else None


def _get_tld_language(url: str | None) -> str | None:
    country = _get_country_tld(url) or ""
    return _ALIASES.get(country, country) or None


def _detect_script(sample: str) -> str | None:
    """Return the script of `sample`, or None if it has no letters."""
    # Fast path for text that is almost entirely ASCII.
    if len(sample.encode("utf-8", "replace")) < len(sample) * 1.2:
        return "LATIN" if any(map(str.isalpha, sample)) else None
    letters = filter(str.isalpha, sample[:: len(sample) // 200 + 1])
    counts = Counter([unicodedata.name(letter, "").partition(" ")[0] for letter in letters])
    kana_count = counts.pop("KATAKANA", 0) + counts.pop("HIRAGANA", 0)
    if kana_count * 10 > counts["CJK"]:
        counts["HIRAGANA"] = kana_count + counts.pop("CJK", 0)
    script = max(_LANGUAGES_BY_SCRIPT, key=counts.__getitem__)
    if counts[script] and counts[script] >= MIN_NON_LATIN_RATIO * counts.total():
        return script
    return "LATIN" if counts["LATIN"] else None


@cache
def _build_stop_word_index() -> dict[str, list[str]]:
    index: dict[str, list[str]] = {}
    for language, words in (
        STOP_WORDS | {code: frozenset(text.split()) for code, text in _EXTRA_STOP_WORDS.items()}
    ).items():
        for word in words:
            index.setdefault(word, []).append(language)
    return index
