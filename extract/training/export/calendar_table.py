"""Export of month names, weekday names and day-month order by locale from the Unicode CLDR."""

import json
from collections import defaultdict
from pathlib import Path

from babel import Locale, localedata

from _byline.extract.metadata.dates.calendar import ANY_LANGUAGE, fold_date_text

LANGUAGES = """af ar az be bg bn bs ca cs cy da de el en es et eu fa fi fr ga gl gu he hi hr hu hy id is it ja ka
    kk kn ko lt lv mk ml mr ms ne nl no pa pl pt ro ru sk sl sq sr sv sw ta te th tr uk ur uz vi zh""".split()
# Spellings that publishers use and the CLDR lacks.
_EXTRA_MONTH_NAMES = {
    "de": {"mrz": 3, "maerz": 3, "feber": 2, "febr": 2},
    "es": {"setiembre": 9},
    "fr": {"fev": 2, "jui": 7, "aou": 8},
    "hi": {"सितम्बर": 9, "अक्टूबर": 10, "अक्तूबर": 10, "नवम्बर": 11, "दिसम्बर": 12},
    "id": {"nopember": 11, "agt": 8, "ags": 8},
    "ar": {"يونيه": 6, "يوليه": 7, "تشرين أول": 10, "تشرين ثاني": 11, "كانون أول": 12, "كانون ثاني": 1},
    "ru": {"фев": 2, "сен": 9, "ноя": 11},
    "fa": {"آگوست": 8, "جولای": 7, "می": 5},
}


def write_calendar(paths: list[Path]) -> None:
    """Write the JSON table that `LocaleCalendar` is built from to each of `paths`."""
    months: dict[str, dict[str, int]] = defaultdict(dict)
    weekdays: dict[str, dict[str, int]] = defaultdict(dict)
    full_names = defaultdict(set)
    month_first_locales = set()
    for identifier in sorted(localedata.locale_identifiers()):
        language = identifier.partition("_")[0]
        if language not in LANGUAGES:
            continue
        locale = Locale.parse(identifier)
        for context in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                for table, names in ((months, locale.months), (weekdays, locale.days)):
                    for number, name in names[context][width].items():
                        # Catalan names include a preposition. Names with digits are skipped: the scanner parses those
                        # as numbers.
                        word = fold_date_text(name.removeprefix("de ").removeprefix("d’"))
                        if not any(map(str.isdigit, name)) and len(word) > 1:
                            table[language].setdefault(word, number)
                            if table is months and width == "wide":
                                full_names[word].add(number)
        pattern = locale.date_formats["short"].pattern
        if locale.territory and pattern.index("M") < pattern.index("d") < pattern.index("y"):
            month_first_locales.add(f"{language}-{locale.territory.lower()}")
    for language, extra_names in _EXTRA_MONTH_NAMES.items():
        months[language] |= {fold_date_text(name): number for name, number in extra_names.items()}
    # Thai abbreviations are also written without their periods.
    months["th"] |= {name.replace(" ", ""): number for name, number in months["th"].items()}
    # A theme's language often differs from the text's. Names that denote different months across languages are omitted.
    months[ANY_LANGUAGE] = {
        word: min(month_numbers)
        for word, month_numbers in full_names.items()
        if len(month_numbers) == 1 and len(word) > 2
    }
    content = {"months": months, "weekdays": weekdays, "month_first": sorted(month_first_locales)}
    for path in paths:
        path.write_text(json.dumps(content, ensure_ascii=False, sort_keys=True, separators=(",", ":")), "utf-8")
