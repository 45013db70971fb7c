"""Write the name ranks from which author resolution estimates how common a name is. Needs the extra "train".

    python -m scripts.build_name_ranks

The names come from Faker's locales. They are ranked by Faker's weights where it has them, and otherwise by their
frequency in wordfreq.
"""

import importlib
import json
from collections.abc import Mapping

from wordfreq import word_frequency

from _byline.crawler.store.authors.identity.name_frequency import NAME_RANKS_PATH
from _byline.crawler.store.authors.identity.name_parser import romanize_word

MAX_NAME_COUNT = 700
GIVEN_ATTRIBUTES = ("first_names", "first_names_male", "first_names_female", "first_romanized_names")
FAMILY_ATTRIBUTES = (
    *("last_names", "last_names_male", "last_names_female", "last_romanized_names"),
    *("male_last_names", "unisex_last_names"),
)
# By group: Faker's locales, wordfreq's language, and the approximate number of people in millions, multiplied by how
# much more concentrated their names are than English ones.
GROUPS = {
    "american": ("en_US", "en", 350),
    "british": ("en_GB en_NZ", "en", 150),
    "irish": ("en_IE", "en", 10),
    "indian": ("en_IN", "en", 1000),
    "hindi": ("hi_IN", "hi", 1000),
    "bengali": ("bn_BD", "bn", 500),
    "arabic": ("ar_AA", "ar", 1000),
    "arabic_romanized": ("en_PK fr_DZ", "en", 1000),
    "persian": ("fa_IR", "fa", 150),
    "hebrew": ("he_IL", "he", 15),
    "turkish": ("tr_TR", "tr", 150),
    "kenyan": ("en_KE", "en", 50),
    "nigerian": ("en_NG yo_NG", "en", 100),
    "indonesian": ("id_ID", "id", 100),
    "japanese": ("ja_JP", "en", 100),
    "spanish": ("es_CO es_AR es_CL", "es", 1500),
    "portuguese": ("pt_BR pt_PT", "pt", 800),
    "french": ("fr_FR fr_CH", "fr", 50),
    "italian": ("it_IT", "it", 60),
    "german": ("de_DE de_CH", "de", 150),
    "dutch": ("nl_NL", "nl", 30),
    "swedish": ("sv_SE", "sv", 40),
    "danish": ("da_DK", "da", 40),
    "norwegian": ("no_NO", "nb", 10),
    "finnish": ("fi_FI", "fi", 6),
    "polish": ("pl_PL", "pl", 60),
    "czech": ("cs_CZ", "cs", 25),
    "hungarian": ("hu_HU", "hu", 40),
    "romanian": ("ro_RO", "ro", 30),
    "greek": ("el_GR", "el", 20),
    "russian": ("ru_RU", "ru", 400),
    "ukrainian": ("uk_UA", "uk", 60),
}
# In these groups, the father's given name serves as a family name.
PATRONYMIC_GROUPS = ("arabic", "arabic_romanized")
# Very frequent names that Faker's lists omit. They take ranks from 5 onwards.
EXTRA_GIVEN_NAMES = {
    "american": "chris mike matt dan tom steve dave jim joe ben nick alex sam kate jen liz",
    "indian": "rahul amit raj sanjay anil sunil ravi vijay pooja neha anjali deepak rajesh suresh",
    "arabic_romanized": "mohamed mohammed muhammad mohammad ahmed ahmad ali mahmoud omar khaled fatima sara mustafa",
    "turkish": "mehmet mustafa ahmet ali ayse fatma murat hasan emre zeynep elif",
    "dutch": "jan peter hans",
}
EXTRA_FAMILY_NAMES = {
    "indian": "singh kumar sharma gupta devi yadav khan das reddy jain verma mishra mehta",
    "arabic_romanized": "khan ali ahmed hassan mohamed ibrahim hussain hussein rahman islam abdullah saleh ahmad",
    "turkish": "yilmaz kaya demir sahin celik yildiz yildirim ozturk aydin ozdemir arslan dogan",
    "dutch": "jong jansen vries berg dijk bakker visser smit",
}


def rank_names(locales: str, language: str, attributes: tuple[str, ...], extra_names: str) -> str:
    """Return the romanized single-word names in `attributes` of `locales`, in order of their best rank in any list."""
    ranks = {word: rank for rank, word in enumerate(extra_names.split(), 5)}
    for locale in locales.split():
        provider = importlib.import_module(f"faker.providers.person.{locale}").Provider
        for attribute in attributes:
            names = getattr(provider, attribute, ())
            if isinstance(names, property):
                continue
            weights = names if isinstance(names, Mapping) else {name: word_frequency(name, language) for name in names}
            for rank, name in enumerate(sorted(weights, key=lambda name: (-weights[name], name))):
                if " " not in name.strip() and (word := romanize_word(name)):
                    ranks[word] = min(rank, ranks.get(word, rank))
    return " ".join(sorted(ranks, key=lambda word: (ranks[word], word))[:MAX_NAME_COUNT])


def main() -> None:
    groups = {
        group: {
            "population": millions * 1_000_000,
            "given": rank_names(locales, language, GIVEN_ATTRIBUTES, EXTRA_GIVEN_NAMES.get(group, "")),
            "family": rank_names(
                locales,
                language,
                FAMILY_ATTRIBUTES + ("first_names_male",) * (group in PATRONYMIC_GROUPS),
                EXTRA_FAMILY_NAMES.get(group, ""),
            ),
        }
        for group, (locales, language, millions) in GROUPS.items()
    }
    NAME_RANKS_PATH.write_text(json.dumps(groups, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
