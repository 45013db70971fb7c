"""Parsing and validation of topic files. Each error message names the key and the expected value."""

import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, get_args

from _byline.crawler.errors import CrawlerError
from _byline.crawler.topic.definition import CategoryMethod, Topic, TopicError, TopicExample
from _byline.crawler.topic.wordlists import read_bytes, read_terms, read_text, read_weights
from _byline.crawler.urls import normalize_url
from _byline.extract.errors import ExtractionError
from _byline.extract.page import Page

_TOPIC_KEYS = ("categories", *(field.name for field in fields(Topic)))
_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
_CATEGORY_METHODS = get_args(CategoryMethod.__value__)


@dataclass(frozen=True, slots=True)
class WebExample:
    """An example given by URL and not yet downloaded. `key` is its topic file key, for error messages."""

    key: str
    url: str
    category: str | None


@dataclass(frozen=True, slots=True)
class TopicFile:
    """A parsed topic file. `topic` has only the examples from local files; `web_examples` lists the others."""

    path: Path
    topic: Topic
    web_examples: tuple[WebExample, ...]

    def build_topic(self, examples_by_url: Mapping[str, TopicExample]) -> Topic:
        """Return `topic` with one example from `examples_by_url` appended for each of `web_examples`."""
        downloaded_examples = (
            replace(examples_by_url[web_example.url], category=web_example.category)
            for web_example in self.web_examples
        )
        return replace(self.topic, examples=(*self.topic.examples, *downloaded_examples))


def load_topic_file(path: Path | str) -> TopicFile:
    """Parse the topic file at `path` and the local files that it references. Raise TopicError if invalid."""
    path = Path(path).expanduser()
    with prefix_errors("Topic file"):
        text = read_text(path)
    with prefix_errors(str(path)):
        try:
            document = tomllib.loads(text)
        except (tomllib.TOMLDecodeError, RecursionError) as exc:
            hint = 'Quote strings, and keys that contain spaces or non-ASCII characters: "挖掘机" = 3'
            raise TopicError(f"not valid TOML: {exc}. {hint}") from exc
        return _parse_topic_file(path, _normalize_keys(document))


@contextmanager
def prefix_errors(key: str) -> Iterator[None]:
    """Re-raise a CrawlerError or ExtractionError as a TopicError whose message starts with `key`."""
    try:
        yield
    except (CrawlerError, ExtractionError) as exc:
        raise TopicError(f"{key}: {exc}") from exc


def create_example(page: Page, source: str, url: str | None = None) -> TopicExample:
    """Convert `page` to an example. Raise TopicError, naming `source`, if its text has no letters."""
    if not any(map(str.isalpha, page.text)):
        raise TopicError(f"expected a document on the topic, but {source} has no text.")
    return TopicExample(text=page.text, title=page.title, language=page.language, url=url)


def _normalize_keys(document: dict[str, Any]) -> dict[str, Any]:
    """Return `document` with lowercase keys. Raise TopicError for an unknown or duplicate key."""
    values: dict[str, Any] = {}
    for key, value in document.items():
        name = key.strip().lower()
        if name not in _TOPIC_KEYS:
            raise TopicError(f"{key}: unknown key; expected one of {', '.join(sorted(_TOPIC_KEYS))}.")
        if name in values:
            raise TopicError(f"{key}: duplicate key (keys are case-insensitive).")
        values[name] = value
    return values


def _parse_topic_file(path: Path, values: dict[str, Any]) -> TopicFile:
    settings: dict[str, Any] = {"keywords": _parse_keywords(values.get("keywords", {}))}
    for key, value in values.items():
        with prefix_errors(key):
            if key == "name":
                settings[key] = _parse_string(value, "a non-empty string")
            elif key == "threshold":
                settings[key] = _parse_number(value, "a number from 0 to 1", 0, 1)
            elif key in ("title_weight", "text_weight"):
                settings[key] = _parse_number(value, "a non-negative number", 0)
            elif key == "classifier":
                settings[key] = _parse_classifier(value)
            elif key in ("lexicon", "dictionary"):
                read_file = read_weights if key == "lexicon" else read_terms
                settings[key] = read_file(_resolve_relative_path(path, _parse_string(value, "the path of a text file")))
    examples, web_examples = [], []
    for key, source, category in _iter_example_sources(values):
        with prefix_errors(key):
            if "://" not in source:
                examples.append(replace(_read_example(_resolve_relative_path(path, source)), category=category))
            elif url := normalize_url(source):
                web_examples.append(WebExample(key, url, category))
            else:
                raise TopicError(f"expected a path or an http(s) URL; found {source!r}.")
    topic = Topic(examples=tuple(examples), **settings)
    if topic.title_weight + topic.text_weight == 0:
        raise TopicError("text_weight: expected more than 0, since title_weight is 0.")
    if not (examples or web_examples or any(weight > 0 for weight in (topic.lexicon | topic.keywords).values())):
        raise TopicError("keywords: expected at least one with a weight above 0, or examples, categories or a lexicon.")
    return TopicFile(path, topic, tuple(web_examples))


def _parse_keywords(value: Any) -> dict[str, float]:
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        value = dict.fromkeys(value, 1)
    if not isinstance(value, dict):
        raise TopicError("keywords: expected a [keywords] table of words and weights, or a list of words.")
    keywords = {}
    for word, weight in value.items():
        with prefix_errors(f"keywords.{word}"):
            # "threshold = 3" is a valid keyword. "threshold = 0.3" is a top-level key misplaced in [keywords].
            if (word == "threshold" and isinstance(weight, int | float) and weight < 1) or (
                word in _TOPIC_KEYS and (word.endswith("_weight") or not isinstance(weight, int | float))
            ):
                raise TopicError("expected this setting above [keywords]; TOML parses the keys below it as keywords.")
            if not any(map(str.isalnum, word)):
                raise TopicError("expected a word or a phrase.")
            keywords[" ".join(word.lower().split())] = _parse_number(weight, "a weight (a non-negative number)", 0)
    return keywords


def _iter_example_sources(values: dict[str, Any]) -> Iterator[tuple[str, str, str | None]]:
    """Yield (key, path or URL, category) for each example in `values`."""
    categories = values.get("categories", {})
    if not isinstance(categories, dict):
        raise TopicError('categories: expected a [categories] table, with lines such as hydraulics = ["a.txt"].')
    for category, sources in [(None, values.get("examples", [])), *categories.items()]:
        key = "examples" if category is None else f"categories.{category}"
        with prefix_errors(key):
            if category in _TOPIC_KEYS:
                raise TopicError(
                    "expected this setting above [categories]; TOML parses the keys below it as categories."
                )
            if not isinstance(sources, list | str) or (category is not None and not sources):
                raise TopicError(f'expected a list of paths or URLs, such as ["a.txt"]; found {sources!r}.')
            validated_sources = [
                _parse_string(source, "a path or a URL")
                for source in ([sources] if isinstance(sources, str) else sources)
            ]
        yield from ((key, source, category) for source in validated_sources)


def _read_example(path: Path) -> TopicExample:
    data = read_bytes(path)
    prefix = data[:200].lower().lstrip(b"\xef\xbb\xbf \t\r\n")
    if path.suffix.lower() in _HTML_SUFFIXES or prefix.startswith((b"<!doctype", b"<html")):
        from _byline.extract.pipeline import extract

        return create_example(extract(data), str(path))
    return create_example(Page(text=read_text(path)), str(path))


def _resolve_relative_path(topic_path: Path, relative_path: str) -> Path:
    """Resolve `relative_path` against the directory of `topic_path`. Backslashes count as separators."""
    return topic_path.parent / Path(relative_path.replace("\\", "/")).expanduser()


def _parse_classifier(value: Any) -> str:
    name = str(value).strip().lower()
    if name not in _CATEGORY_METHODS:
        raise TopicError(f"expected one of {', '.join(_CATEGORY_METHODS)}; found {value!r}.")
    return name


def _parse_string(value: Any, expected: str) -> str:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise TopicError(f"expected {expected}; found {value!r}.")
    return value.strip()


def _parse_number(value: Any, expected: str, minimum: float, maximum: float = 1e9) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not minimum <= value <= maximum:
        raise TopicError(f"expected {expected}; found {value!r}.")
    return float(value)
