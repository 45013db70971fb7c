"""Generate bylines from the patterns in `bylines.toml`, with names from Faker and words from wordfreq."""

import gzip
import random
import re
import tomllib
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import msgpack
import wordfreq
from babel import Locale
from babel.dates import format_date
from faker import Faker

type SegmentRole = Literal["person", "organization", "other", "neither", ""]

_SLOT = re.compile(r"\{(\w+)\}")
_ARABIC_VOWEL_MARKS = re.compile("[\u064b-\u0652]")
_UNSPACED_LANGUAGES = ("zh", "ja")
_WORDS_PER_SHARE, _MIN_COMMON_WORDS = 450, 200
_LATIN_LANGUAGES = ("es", "fr", "it", "pl", "tr", "nl", "sv", "pt", "fi", "de", "en")
_DIVIDERS = (" ", " ", " ", " | ", " | ", " · ", " • ", ", ", " - ", " – ", " / ", " — ", ". ")
_PARTICLES = (
    "van",
    "van der",
    "de",
    "de la",
    "von",
    "da",
    "del",
    "van den",
    "Le",
    "ter",
    "Di",
    "De",
    "Van",
    "El",
    "bin",
    "La",
    "dos",
    "St.",
)
_HONORIFICS = ("Dr. ", "Dr. ", "Dr ", "Prof. ", "Prof. Dr. ", "Dr. med. ", "Dra. ", "dott. ", "dr ", "Dipl.-Ing. ")
_PREFIXES = ("O’", "O'", "Mc", "d’", "d'", "D'", "Al-")
# Faker has only fifty Japanese family names and few given names. More of both are generated from these characters.
_JAPANESE_FAMILY = (
    "田山川本村井木藤野中小大高松原島崎橋林森谷石岡西東北沢澤宮内上下"
    "吉永長浜平竹池坂福久保佐古水江口尾根倉岩杉黒菊荒新関堀"
    "伊加斎齋渡辺邊部清阿金前後近遠青赤白坂阪村丸今河武上増千葉菅野桜横須富服熊飯篠星五十嵐早瀬戸市望月片成栗秋"
    "矢吹猪鹿鳥鶴亀馬牛鷲鵜飼日下門脇柳梅桑榎稲萩荻芦浅深広細塚城堤磯浦津波滝泉沼畑園屋倉室妻神宇土奥相三八保本間俣"
)
_JAPANESE_GIVEN = (
    "一二三太郎介子美香奈恵真理裕和雄夫明健誠浩隆智直也樹人彦史志幸由"
    "紀里佳麻衣優翔大輔亮悠拓哉貴弘博秀俊祐慎剛遥彩愛千春"
    "陽翼蓮海空結菜花音琴帆穂咲葵凛舞茜絵枝代江乃沙紗希未実夏秋冬雅正昭清茂勝治司次朗平助之輝光晃宏洋康泰孝敏義達"
    "徹聡学修淳純伸信昌将崇匠啓圭康航颯駿涼遼諒源尋朋友知瑞篤敦晋準巧武勇豊進薫忍典則規範寛克英栄賢憲謙"
)
_KOREAN_GIVEN = (
    "민서준지현우영수진희성호은정재훈연주혜경동상승태윤석철미선유하원용기종형아나소예다보광병창규혁환범욱근모한세효"
)
# Probability of a space after the family name. Chinese newspapers pad a two-character name to a width of three.
_NAME_SPACE_PROBABILITY = {"ja": 0.4, "zh": 0.12}
_TRANSLITERATION_SYLLABLES = {
    "zh": ("阿艾安巴布德尔克拉里利买米尼诺斯特提娜亚伊约翰逊史密玛丽卡罗夫科维奇莱恩马丁汤姆杰森娃依古力木江热", "·"),
    "ja": (
        "アイウエオカキクケコサシジスセソタダチテデトドナニネノハバビフブベボマミムメモラリルレロワンーーガグゴザズャュョッァィェォパピプ",
        "・",
    ),
    "ko": ("데리마미브사스안이제존크토", " "),
}


class BylineSegment(NamedTuple):
    """A segment of generated text, and the role of the name that it contains, if any."""

    text: str
    role: SegmentRole = ""


@dataclass(frozen=True)
class LanguageData:
    """The patterns of one language, and the values for their slots."""

    code: str
    share: float
    patterns: dict[str, list[str]]
    # (given names, family names) for each Faker locale.
    names: list[tuple[list[str], list[str]]]
    cities: list[str]
    dates: list[str]
    # Sorted by descending frequency.
    words: list[str]
    rare_words: list[str]

    @cached_property
    def common_words(self) -> list[str]:
        """The words that are included in the tokenizer vocabulary."""
        return self.words[: max(int(self.share * _WORDS_PER_SHARE), _MIN_COMMON_WORDS)]


@cache
def load_languages() -> dict[str, LanguageData]:
    """Return the data of each language in `bylines.toml`, keyed by language code."""
    table = tomllib.loads((Path(__file__).parents[1] / "bylines.toml").read_text(encoding="utf-8"))
    languages = {}
    for code, entry in table.items():
        share, locales = entry.pop("share"), entry.pop("locales").split()
        extra_given, extra_family, extra_cities = (
            [word.replace("_", " ") for word in entry.pop(key, "").split()]
            for key in ("given_names", "family_names", "cities")
        )
        patterns = {name: text.replace("\n", " ").split(" ¦ ") for name, text in entry.items()}
        names_by_locale = {locale: _load_names(locale) for locale in locales}
        names = [names_by_locale[locale] for locale in locales]
        names += [(extra_given, extra_family)] * len(locales) if extra_given else []
        people = {name.lower() for given_names, _ in names for name in given_names}
        all_words = _load_words(code, locales[0])
        words = [word for word in all_words[:12_000] if word[0].isalpha() and word not in people]
        rare_words = [word for word in all_words[-12_000:] if word[0].isalpha()]
        cities = _load_cities(code, locales[0]) + extra_cities * 8
        languages[code] = LanguageData(code, share, patterns, names, cities, _generate_dates(code), words, rare_words)
    return languages


def _load_words(code: str, locale: str) -> list[str]:
    """Return the words of the language `code` by descending frequency. wordfreq has no Thai, so Faker supplies it."""
    words: list[str] = Faker(locale).get_words_list() if code == "th" else wordfreq.top_n_list(code, 10**6, "small")
    return words


def get_arabic_spellings(text: str) -> list[str]:
    """Return `text` without vowel marks, then without hamza, with dotless final yeh, and with "Abd" joined."""
    plain = _ARABIC_VOWEL_MARKS.sub("", text)
    return [plain, re.sub("[أإآ]", "ا", plain), re.sub(r"ي\b", "ى", plain), plain.replace("عبد ", "عبد")]


def _load_names(locale: str) -> tuple[list[str], list[str]]:
    faker = Faker(locale)
    faker.seed_instance(0)
    provider = faker.provider("faker.providers.person")
    # If a locale has only gendered lists, `first_names` is Faker's English default.
    lists = [getattr(provider, f"first_names_{sex}", ()) for sex in ("female", "male")]
    given_names = sorted({*lists[0], *lists[1]} or set(getattr(provider, "first_names", ())))
    family_names = sorted({*getattr(provider, "last_names", ()), *(faker.last_name() for _ in range(600))})
    rng = random.Random(0)
    if locale.startswith("zh"):
        # Dictionary names provide realistic frequencies for family names and given names.
        surnames = set(family_names)
        dictionary_names = [word for word in _load_chinese_words("nr") if len(word) in (2, 3) and word[0] in surnames]
        given_names, family_names = (
            given_names * 20 + [name[1:] for name in dictionary_names],
            family_names * 20 + [name[0] for name in dictionary_names],
        )
    elif locale == "ja_JP":
        given_names += ["".join(rng.choices(_JAPANESE_GIVEN, k=rng.choice((1, 2, 2, 2, 3)))) for _ in range(900)]
        family_names += ["".join(rng.choices(_JAPANESE_FAMILY, k=rng.choice((1, 2, 2, 2, 2, 3)))) for _ in range(900)]
        given_names += "さくら あかり ゆかり まゆみ かおり ひろし ゆうき みどり".split() * 10
        family_names += ["佐々木", "野々村"] * 10
    elif locale == "ko_KR":
        family_names += ["남궁", "선우", "제갈", "황보", *"도구표변석설마길연위명기반왕금옥육인맹제모탁국여진어은편"]
        given_names += ["".join(rng.choices(_KOREAN_GIVEN, k=2)) for _ in range(900)]
    return given_names, family_names


@cache
def _load_chinese_words(tag: str) -> list[str]:
    """Return the words with `tag` ("nr": people, "ns": locations) in wordfreq's jieba dictionary, by frequency."""
    lines = (Path(wordfreq.DATA_PATH) / "jieba_zh_orig.txt").read_text("utf-8").splitlines()
    entries = [line.split() for line in lines if line.endswith(tag)]
    return [word for word, _, _ in sorted(entries, key=lambda entry: -int(entry[1]))]


@cache
def _load_traditional_mapping() -> dict[int, str]:
    """Return a translation table from each simplified character to its first traditional form in Big5."""
    packed = gzip.decompress((Path(wordfreq.DATA_PATH) / "_chinese_mapping.msgpack.gz").read_bytes())
    pairs = (
        (chr(traditional), simplified)
        for traditional, simplified in sorted(msgpack.loads(packed, strict_map_key=False).items(), reverse=True)
    )
    return {
        ord(simplified): traditional
        for traditional, simplified in pairs
        if traditional.encode("big5", "ignore") and not simplified.encode("big5", "ignore")
    }


def _load_cities(code: str, locale: str) -> list[str]:
    cities = [zone["city"] for zone in Locale(code).time_zones.values() if "city" in zone]
    faker = Faker(locale)
    faker.seed_instance(0)
    # Faker generates English city names for locales that have no address provider.
    if code == "en" or getattr(faker.provider("faker.providers.address"), "__lang__", "") == locale:
        cities += [faker.city() for _ in range(300)]
    return cities + _load_chinese_words("ns")[:800] if code == "zh" else cities


def _generate_dates(code: str) -> list[str]:
    rng = random.Random(0)
    dates = []
    for _ in range(400):
        timestamp = datetime(2005, 1, 1) + timedelta(minutes=rng.randrange(11_000_000))
        style = rng.choice(("short", "medium", "long", "long", "full", "yyyy-MM-dd", "d MMM yyyy"))
        time_format = rng.choice(("", "", "", " %H:%M", ", %H:%M", " %H:%M:%S", " %I:%M %p ET" if code == "en" else ""))
        dates.append(
            format_date(timestamp, style, locale=code).replace("\u202f", " ") + timestamp.strftime(time_format)
        )
    return dates


class BylineGenerator:
    """Generates random bylines and negative examples in one language."""

    def __init__(self, language: LanguageData, rng: random.Random) -> None:
        self.language = language
        self.random = rng
        self.space = "" if language.code in _UNSPACED_LANGUAGES else " "
        # Thai has spaces between phrases and between the parts of a name, but not between words.
        self._word_separator = "" if language.code == "th" else self.space

    def generate_byline(self) -> list[BylineSegment]:
        """Generate an author credit, surrounded by dates, counters and credits for other roles."""
        credit = self.fill_random_pattern("by") if self.sample_bool(0.7) else self.generate_authors()
        before = [self.generate_filler() for _ in range(self.random.choice((0, 0, 0, 0, 1, 1, 2)))]
        after = [self.generate_filler() for _ in range(self.random.choice((0, 0, 1, 1, 2)))]
        return self.join_groups([*before, credit, *after])

    def generate_biography(self) -> list[BylineSegment]:
        """Generate the start of an author biography."""
        return [*self.fill_random_pattern("bio"), BylineSegment(self.space + self.generate_sentence())]

    def generate_opening(self) -> list[BylineSegment]:
        """Generate the start of an article's text, including its dateline."""
        mention = self.fill_slot("X") if self.sample_bool(0.15) else []
        return [
            *self.fill_random_pattern("lead"),
            BylineSegment(self.space + self.generate_sentence()[:-1] + self.space),
            *mention,
        ]

    def generate_ending(self) -> list[BylineSegment]:
        """Generate the end of an article's text, including its signature."""
        sentence, close = self.generate_sentence(), self.fill_random_pattern("close")
        return [BylineSegment(sentence[:-1] if close[0].text.startswith(",") else sentence + self.space), *close]

    def generate_negative(self) -> list[BylineSegment]:
        """Generate a line that credits no author."""
        if self.sample_bool(0.3):
            text = self.generate_sentence() if self.sample_bool(0.5) else self.generate_words()
            # Subheadings and buttons are often in uppercase.
            return [BylineSegment(self.to_uppercase(text.rstrip(".")) if self.sample_bool(0.2) else text)]
        return self.join_groups([self.generate_filler() for _ in range(self.random.choice((1, 1, 1, 2, 3)))])

    def generate_declared_credit(self) -> list[BylineSegment]:
        """Generate the author value of a meta tag or JSON-LD object."""
        return self.expand_pattern(
            self.random.choice(("{A}", "{A}", "{A}", "{G}", "{P}, {job}", "{P}, {org}", "{A} | {org}"))
        )

    def generate_filler(self) -> list[BylineSegment]:
        slot = self.random.choice(("date", "date", "date", "noise", "noise", "other", "other", "job", "words", "mail"))
        return self.fill_slot(slot)

    def vary_script(self, segments: list[BylineSegment]) -> list[BylineSegment]:
        """Return `segments` in a random spelling variant of Arabic, or one time in three in traditional Chinese."""
        if self.language.code == "ar":
            variant = self.random.choice((0, 0, 0, 1, 2, 2, 3))
            return [BylineSegment(get_arabic_spellings(text)[variant], role) for text, role in segments]
        if self.language.code != "zh" or self.sample_bool(2 / 3):
            return segments
        return [
            BylineSegment(segment.text.translate(_load_traditional_mapping()), segment.role) for segment in segments
        ]

    def join_groups(self, groups: list[list[BylineSegment]]) -> list[BylineSegment]:
        divider = BylineSegment(self.random.choice(_DIVIDERS) if self.space else " ")
        return [segment for group in groups for segment in (divider, *group)][1:]

    def fill_random_pattern(self, kind: str) -> list[BylineSegment]:
        return self.expand_pattern(self.random.choice(self.language.patterns[kind]))

    def expand_pattern(self, pattern: str) -> list[BylineSegment]:
        segments = []
        for index, text in enumerate(_SLOT.split(pattern)):
            segments += self.fill_slot(text) if index % 2 else [BylineSegment(text)] if text else []
        return segments

    def fill_slot(self, name: str) -> list[BylineSegment]:
        choice = self.random.choice
        match name:
            case "A":
                return self.generate_authors()
            case "P" | "X":
                title = (
                    [BylineSegment(choice(_HONORIFICS))]
                    if self.language.code in _LATIN_LANGUAGES and self.sample_bool(0.04)
                    else []
                )
                return [*title, BylineSegment(self.generate_person_name(), "person" if name == "P" else "other")]
            case "G":
                text = "".join(segment.text for segment in self.fill_random_pattern(choice(("org", "org", "desk"))))
                return [BylineSegment(self.generate_domain() if self.sample_bool(0.1) else text, "organization")]
            case "city" | "date":
                return [BylineSegment(choice(self.language.cities if name == "city" else self.language.dates))]
            case "CITY":
                return [BylineSegment(self.to_uppercase(choice(self.language.cities)))]
            case "n":
                return [BylineSegment(str(self.random.randrange(1, choice((10, 30, 30, 2000)))))]
            case "mail":
                return [
                    BylineSegment(
                        choice((f"{self.generate_username()}@{self.generate_domain()}", f"@{self.generate_username()}"))
                    )
                ]
            case "word":
                return [BylineSegment(self.generate_word())]
            case "words":
                return [BylineSegment(self.generate_words())]
            case "sentence":
                return [BylineSegment(self.generate_sentence())]
            case "site":
                return [BylineSegment(self.generate_domain())]
            case "abbr":
                return [BylineSegment(self.generate_abbreviation())]
        return self.fill_random_pattern(name)

    def generate_authors(self) -> list[BylineSegment]:
        if self.sample_bool(0.1 if self.space else 0.03):
            return self.fill_slot("G")
        if "agency" in self.language.patterns and self.sample_bool(0.04):
            return self.generate_agencies()
        segments = self.fill_slot("P")
        coauthor_count = self.random.choice((0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 3, 6))
        conjunction = BylineSegment(self.random.choice(self.language.patterns["and"]))
        for index in range(coauthor_count):
            is_listed = (
                self.space and self.language.code != "ko" and (index < coauthor_count - 1 or self.sample_bool(0.2))
            )
            segments += [BylineSegment(self.random.choice((", ", ", ", ", ", "; ", " "))) if is_listed else conjunction]
            segments += self.fill_slot("G" if self.sample_bool(0.04) else "P")
        return segments

    def generate_agencies(self) -> list[BylineSegment]:
        """Generate a credit of one or two news agencies."""
        patterns = self.language.patterns
        first, second = (BylineSegment(name, "organization") for name in self.random.choices(patterns["agency"], k=2))
        separator = BylineSegment(self.random.choice([*patterns["and"], "/", ", "]))
        return [first, separator, second] if first != second and self.sample_bool(0.35) else [first]

    def to_uppercase(self, text: str) -> str:
        """Return `text` in uppercase. The capital of a Turkish "i" keeps its dot."""
        return (text.replace("i", "İ") if self.language.code == "tr" else text).upper()

    def generate_arabic_name(self, given_names: list[str], family_names: list[str]) -> str:
        """Generate a given name, followed by patronymics, a family name, or both."""
        choice, words = self.random.choice, self.language.rare_words
        stem = choice(words).removeprefix("و").removeprefix("ال")
        prefix = choice(("", "", "", "", "", "", "", "", "أبو ", "بن ", "آل ", "ولد "))
        family_name = choice((choice(family_names), self.sample_name(family_names), f"ال{stem}ي", f"ال{stem}", stem))
        patronymics = self.random.choices(given_names, k=choice((0, 0, 0, 0, 1, 1)))
        last = choice(given_names) if self.sample_bool(0.3) else prefix + family_name
        return " ".join([choice(given_names) if self.sample_bool(0.9) else choice(words), *patronymics, last])

    def generate_person_name(self) -> str:
        choice, code = self.random.choice, self.language.code
        given_names, family_names = choice(self.language.names)
        if self.sample_bool(0.06):
            return (
                self.generate_username()
                if self.space or self.sample_bool(0.5)
                else "".join(self.generate_word() for _ in range(choice((1, 2, 2, 3))))
            )
        if code in ("zh", "ja", "ko"):
            if self.sample_bool(0.1 if code == "ja" else 0.05):
                return self.generate_transliterated_name()
            first = (
                choice(given_names)
                if self.sample_bool(0.85)
                else choice(self.language.words)[0] + choice(given_names)[-1]
            )
            return (
                choice(family_names)
                + " " * self.sample_bool(_NAME_SPACE_PROBABILITY.get(code, 0) * (code == "ja" or len(first) == 1))
                + first
            )
        if code == "ar":
            return self.generate_arabic_name(given_names, family_names)
        if code == "th":
            return f"{self.sample_name(given_names)} {self.sample_name(family_names)}"
        if code in ("en", "de") and self.sample_bool(0.2):
            given_names, family_names = choice(load_languages()[choice(_LATIN_LANGUAGES)].names)
        first, last = self.sample_name(given_names), self.sample_name(family_names)
        # The rarest words of a language are mostly names, and more varied than Faker's.
        is_foreign = code in _LATIN_LANGUAGES and self.sample_bool(0.5)
        rare_words = (load_languages()[choice(_LATIN_LANGUAGES)] if is_foreign else self.language).rare_words
        if self.sample_bool(0.25):
            last = choice(rare_words).capitalize()
        elif self.sample_bool(0.07):
            last = self.generate_word()
        elif code == "en" and self.sample_bool(0.01):
            last = choice(("Writer", "Author", "Reporter", "Page", "Post", "Story", "Art", "Bell", "May", "March"))
        if self.sample_bool(0.18):
            first = choice(rare_words).capitalize()
        if self.sample_bool(0.05):
            return first
        if code == "tr" and self.sample_bool(0.4):
            last = self.to_uppercase(last)
        if self.sample_bool(0.72 if code not in ("es", "pt") else 0.5):
            return f"{first} {last}"
        initial = choice(given_names)[0]
        forms = [
            f"{first} {self.sample_name(given_names)} {last}",
            f"{first} {self.sample_name(family_names)} {last}",
            f"{first} {initial}. {last}",
            f"{initial}. {last}",
            f"{first} {initial} {last}",
            f"{last} {self.sample_name(given_names)} {choice(given_names)} {first}",
            f"{first[0]}.{initial}. {last}",
            f"{first}-{choice(given_names)} {last}",
            choice(
                (
                    f"{first} ({choice(given_names)}) {last}",
                    f"{first} “{choice(given_names)}” {last}",
                    f"{first} {last.upper()}",
                )
            ),
            f"{first} {last}-{self.sample_name(family_names)}",
        ]
        if first.isascii():
            forms += [f"{first} {choice(_PARTICLES)} {last}", f"{first} {choice(_PREFIXES)}{last}"]
            forms += [choice((f"{first} {last} Jr.", f"{first} {initial}."))]
        if code in ("es", "pt", "fr", "it", "nl"):
            forms += [f"{first} {choice(_PARTICLES)} {last}", f"{first} de {choice(('', 'la '))}{last}"]
        if code == "de":
            forms += [f"{first} {choice(('von', 'von der', 'zu', 'vom'))} {last}"] * 2
        if code in ("es", "pt"):
            forms += [f"{first} {self.sample_name(family_names)} {last}"] * 6
            forms += [f"{first} {self.sample_name(family_names)} {'y' if code == 'es' else 'e'} {last}"] * 2
        return choice(forms)

    def generate_transliterated_name(self) -> str:
        """Generate a foreign name in phonetic transliteration."""
        syllables, separator = _TRANSLITERATION_SYLLABLES[self.language.code]
        return separator.join(
            "".join(self.random.choices(syllables, k=self.random.choice((2, 3, 4)))) for _ in range(2)
        )

    def sample_name(self, names: list[str]) -> str:
        """Return one of `names`, or a blend of two, because most real names are not in any list."""
        name = self.random.choice(names)
        if self.sample_bool(0.3):
            other = self.random.choice(names)
            return name[: len(name) // 2 + 1] + other[len(other) // 2 :].lower()
        return name

    def generate_username(self) -> str:
        given_names, family_names = self.random.choice(load_languages()["en"].names)
        first, last = self.random.choice(given_names), self.random.choice(family_names)
        word = self.random.choice(load_languages()["en"].words)
        name = self.random.choice(
            (first + last, first[0] + last, f"{first}_{word}", word + last, f"{first}{len(last)}7")
        )
        if self.sample_bool(0.3):
            name = self.random.choice((first, word + self.random.choice(load_languages()["de"].words), first[:3]))
        return name.lower() if self.sample_bool(0.7) else name

    def generate_domain(self) -> str:
        return self.random.choice(load_languages()["en"].words) + self.random.choice(
            (".com", ".de", "news.org", ".net")
        )

    def generate_abbreviation(self) -> str:
        return "".join(self.random.choices("ABCDEFGHIKLMNOPRSTUVW", k=self.random.choice((2, 3, 3, 4))))

    def generate_word(self) -> str:
        # Menus and labels use common words. A capitalized out-of-vocabulary word is more often a name.
        # Without letter case, only the vocabulary distinguishes a name, so such languages use more rare words.
        is_common = self.sample_bool(0.6 if self.language.code == "ar" else 0.88)
        words = self.language.common_words if is_common else self.language.words
        return words[self.random.randrange(60, len(words))].capitalize()

    def generate_words(self) -> str:
        return self._word_separator.join(self.generate_word() for _ in range(self.random.choice((1, 1, 2, 2, 3, 4))))

    def generate_sentence(self) -> str:
        words = self.language.words
        sampled = [words[int(len(words) ** self.random.random()) - 1] for _ in range(self.random.randrange(3, 11))]
        comma = "," if self.space else self.random.choice("，、")
        text = self._word_separator.join(
            word.capitalize() if self.sample_bool(0.12) else word + comma * self.sample_bool(0.12) for word in sampled
        )
        return text[0].upper() + text[1:] + ("." if self.space else "。")

    def sample_bool(self, probability: float) -> bool:
        return self.random.random() < probability
