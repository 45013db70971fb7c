"""Classification of a credit as a news agency, a name that is valid on one site only, or a full name."""

import re
from functools import cache, lru_cache

from _byline.crawler.store.authors.identity.name_parser import ParsedName, parse_name
from _byline.extract.authors.keywords import COMPANY_WORDS, JOB_TITLES, NEWSROOM_WORDS

# One agency per line, with its usual name first. A name with "?" is also a given name or a journalist's initials, and
# counts only in a credit of the kind "organization".
_AGENCY_NAMES = """
Associated Press|AP|美联社|美聯社|Ассошиэйтед Пресс|أسوشيتد برس|أ ب|AP通信
Reuters|Thomson Reuters|路透社|路透|Рейтер|رويترز|ロイター|로이터
Agence France-Presse|AFP|France-Presse|法新社|Франс Пресс|فرانس برس|أ ف ب|وكالة الصحافة الفرنسية|AFP通信
Deutsche Presse-Agentur|dpa|德新社|د ب أ
Bloomberg|彭博社|بلومبرغ
United Press International|UPI
PA Media|Press Association|PA?
The Canadian Press|La Presse Canadienne|CP?
Australian Associated Press|AAP
Austria Presse Agentur|APA
Keystone-SDA|Keystone-ATS|Schweizerische Depeschenagentur|SDA|ATS?
Evangelischer Pressedienst|epd
Katholische Nachrichten-Agentur|KNA
Sport-Informations-Dienst|SID?
ANSA?|Agenzia Nazionale Stampa Associata
AGI?|Agenzia Giornalistica Italia
Adnkronos
EFE?|Agencia EFE
Europa Press
Lusa?|Agência Lusa
ANP|Algemeen Nederlands Persbureau
Belga?
TT?|TT Nyhetsbyrån|Tidningarnas Telegrambyrå
NTB|Norsk Telegrambyrå
Ritzau|Ritzaus Bureau
STT|Suomen Tietotoimisto
PAP|Polska Agencja Prasowa|ПАП
ČTK|Česká tisková kancelář
MTI|Magyar Távirati Iroda
TASS|ТАСС|ITAR-TASS|ИТАР-ТАСС|塔斯社
RIA Novosti|РИА Новости|РИА
Interfax|Интерфакс
Ukrinform|Укрінформ|Укринформ
Anadolu Agency|Anadolu Ajansı|AA?|الأناضول|وكالة الأناضول
Demirören Haber Ajansı|DHA
İhlas Haber Ajansı|İHA
Saudi Press Agency|SPA?|واس|وكالة الأنباء السعودية
Emirates News Agency|WAM|وام|وكالة أنباء الإمارات
Kuwait News Agency|KUNA|كونا
Islamic Republic News Agency|IRNA|ایرنا
Press Trust of India|PTI|पीटीआई
Asian News International|ANI?|एएनआई
Indo-Asian News Service|IANS|आईएएनएस
Xinhua|新华社|新華社|Синьхуа|شينخوا
China News Service|中新社|中国新闻社
Central News Agency|中央社|中央通訊社
Kyodo|共同通信|共同通信社|共同社
Jiji Press|時事通信|時事通信社
Yonhap|연합뉴스|韩联社|聯合ニュース
Antara?
Bernama
News Agency of Nigeria|NAN?
"""
_AGENCY_AFFIXES = frozenset("the staff news agency agencia agence agenzia wire editorial".split())
# With the keywords of extraction, these are the words that generic credits consist of.
_GENERIC_WORDS = frozenset(
    """the a an our of and de la le el der die das del di da do by von admin administrator author authors guest gast
    gastautor gastbeitrag invitado invité user anonymous unknown special own local foreign political business sports
    sport web digital social content community board wire wires report reports reporters correspondents contributors
    release releases sponsored partner post posts opinion letters reader readers member members press presse
    pressemitteilung comunicado communiqué prensa managing associate assistant deputy city national world morning
    evening weekly sunday star sun marketing support customer""".split()
)
_NEWSROOM_STEM = re.compile("reda[ck]{1,2}[tczsj]|редакц|本报|本報|本站|综合|綜合|小编|小編|编辑|編輯|網編")


@lru_cache(maxsize=8192)
def find_agency(name: str, kind: str) -> str | None:
    """Return the usual name of the news agency that a credit with `name` and `kind` refers to, or None."""
    parsed_name = parse_name(name)
    agency, is_ambiguous = _index_agencies().get(_make_agency_key(parsed_name), (None, False))
    if is_ambiguous and kind != "organization" and len(parsed_name.tokens) == 1:
        return agency if name.isupper() and len(name) > 2 else None
    # "A. P." are a person's initials.
    return agency if parsed_name.word_count or parsed_name.script != "LATIN" else None


@lru_cache(maxsize=8192)
def is_generic_name(name: str) -> bool:
    """Return True if `name` refers to a newsroom or a role, such as "Staff" or "Our Sports Reporter"."""
    if NEWSROOM_WORDS.matches_text(name) or _NEWSROOM_STEM.search(name.lower()):
        return True
    return all(
        token.text in _GENERIC_WORDS or token.text in JOB_TITLES.words or token.text in COMPANY_WORDS.words
        for token in parse_name(name).tokens
    )


def is_site_specific(name: str) -> bool:
    """Return True if `name` identifies an author on one site only: a generic credit, a single word or initials."""
    parsed_name = parse_name(name)
    return len(parsed_name.tokens) < 2 or not parsed_name.word_count or is_generic_name(name)


def _make_agency_key(name: ParsedName) -> str:
    return "".join(token.folded for token in name.tokens if token.folded not in _AGENCY_AFFIXES)


@cache
def _index_agencies() -> dict[str, tuple[str, bool]]:
    """Return, by key, the usual name of each agency and whether that key is ambiguous."""
    index: dict[str, tuple[str, bool]] = {}
    for line in _AGENCY_NAMES.strip().splitlines():
        names = line.split("|")
        for name in names:
            index.setdefault(_make_agency_key(parse_name(name)), (names[0].rstrip("?"), name.endswith("?")))
    return index
