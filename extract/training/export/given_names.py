"""Export the list of given names from Faker's locales and `bylines.toml`."""

import importlib
import pkgutil
from pathlib import Path

import faker.providers.person

from _byline.extract.authors.keywords import split_lowercase_words
from _byline.extract.features.keywords import GIVEN_NAMES_FILE
from _byline.extract.training.augmentation.bylines import get_arabic_spellings, load_languages

# Shorter names are often ordinary words.
_MIN_LENGTH = 3


def write_given_names(output_directory: Path) -> None:
    """Write all single-word given names to GIVEN_NAMES_FILE in `output_directory`, in lowercase, one per line."""
    names: set[str] = set()
    for locale in pkgutil.iter_modules(faker.providers.person.__path__):
        provider = importlib.import_module(f"faker.providers.person.{locale.name}").Provider
        for attribute in ("first_names", "first_names_female", "first_names_male"):
            locale_names = getattr(provider, attribute, ())
            if not isinstance(locale_names, property):
                names.update(locale_names)
    names.update(
        name for code in ("ar", "tr") for given_names, _ in load_languages()[code].names for name in given_names
    )
    spellings = {spelling.lower() for name in names for spelling in get_arabic_spellings(name)}
    words = sorted(word for word in spellings if len(word) >= _MIN_LENGTH and split_lowercase_words(word) == (word,))
    (output_directory / GIVEN_NAMES_FILE).write_text("\n".join(words) + "\n", encoding="utf-8")
