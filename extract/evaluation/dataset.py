"""Loads labelled directories: a `labels.jsonl` file and the HTML files that it references."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from w3lib.encoding import html_to_unicode

from _byline.extract.errors import ExtractionError
from _byline.extract.html.dom import Dom
from _byline.extract.html.parser import read_source
from _byline.extract.html.xpaths import build_block_xpaths, map_libxml2_xpaths
from _byline.extract.page import KINDS

LABELS_FILE = "labels.jsonl"

_ISO_DATE = re.compile(r"(?:\d{4}(?:-\d\d(?:-\d\d(?:[T ].*)?)?)?)?")
_TEXT_KEYS = "file url content_type site source lang kind title published text comments labeled_by".split()
_KEY_TYPES: dict[str, type] = {
    **dict.fromkeys(_TEXT_KEYS, str),
    **dict.fromkeys(("authors", "with", "without", "images", "blocks"), list),
}


@dataclass(frozen=True, slots=True)
class LabeledExample:
    """One line of `labels.jsonl`. A key that is absent from `labels` is unlabelled."""

    directory: Path
    labels: dict[str, Any]

    @property
    def file(self) -> str:
        return str(self.labels["file"])

    @property
    def path(self) -> Path:
        return self.directory / self.file.replace("\\", "/")

    @property
    def url(self) -> str | None:
        return self.labels.get("url")

    @property
    def content_type(self) -> str | None:
        return self.labels.get("content_type")

    @property
    def site(self) -> str:
        return str(self.labels.get("site") or urlsplit(self.url or "").netloc or self.file)

    @property
    def generator(self) -> str | None:
        """The site generator, if `source` has the form "generator/theme"."""
        generator, slash, _ = self.labels.get("source", "").partition("/")
        return str(generator) if slash else None

    @property
    def group(self) -> str:
        """The grouping key for cross-validation. The sites of one generator share too much markup to be separated."""
        return self.generator or self.site

    def read_html(self) -> bytes:
        try:
            return self.path.read_bytes()
        except OSError as error:
            raise ExtractionError(f"Cannot read {self.path}: {error.strerror}.") from error

    def resolve_labels(self, dom: Dom) -> dict[str, Any]:
        """Return `labels` with block XPaths for `dom`, which are translated if they fit libxml2's tree better."""
        blocks = [block for block in self.labels.get("blocks", ()) if isinstance(block, dict)]
        listed_xpaths = {str(block.get("xpath")) for block in blocks}
        if not blocks or listed_xpaths <= (xpaths := set(build_block_xpaths(dom))):
            return self.labels
        source, _ = read_source(self.read_html(), url=self.url, content_type=self.content_type)
        translated_xpaths = map_libxml2_xpaths(dom, source)
        if len(listed_xpaths & translated_xpaths.keys()) <= len(listed_xpaths & xpaths):
            return self.labels
        translated = [block | {"xpath": translated_xpaths.get(str(block.get("xpath")))} for block in blocks]
        return self.labels | {"blocks": translated}


def load_examples(directory: Path) -> list[LabeledExample]:
    """Load the examples in `directory`, in file order. Raise `ExtractionError` if `labels.jsonl` is invalid."""
    path = directory / LABELS_FILE
    try:
        text = html_to_unicode("text/plain; charset=utf-8", path.read_bytes())[1]
    except OSError as error:
        raise ExtractionError(f"{directory} is not a labelled directory: {path}: {error.strerror}.") from error
    examples = []
    for line_number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        if line.strip():
            try:
                examples.append(LabeledExample(directory, _parse_labels(line)))
            except (ValueError, RecursionError) as error:
                raise ExtractionError(f"{path}, line {line_number}: {error}") from error
    return examples


def _parse_labels(line: str) -> dict[str, Any]:
    row = json.loads(line)
    if not isinstance(row, dict):
        raise ValueError("expected a JSON object")
    labels = {key.strip().lower(): value for key, value in row.items() if value is not None}
    if "file" not in labels:
        raise ValueError('the key "file" is missing')
    for key, expected in _KEY_TYPES.items():
        if key in labels and not isinstance(labels[key], expected):
            raise ValueError(f'"{key}" must be {"a string" if expected is str else "a list"}')
    for key in ("authors", "with", "without"):
        if not all(isinstance(item, str) for item in labels.get(key, ())):
            raise ValueError(f'"{key}" must be a list of strings')
    if kind := labels.pop("kind", "").strip().lower():
        if kind not in KINDS:
            raise ValueError(f'"kind" must be one of {", ".join(KINDS)}, not {kind!r}')
        labels["kind"] = kind
    if not _ISO_DATE.fullmatch(labels.get("published", "")):
        labels["published"] = _normalize_date(labels["published"], labels.get("lang"))
    return labels


def _normalize_date(text: str, language: str | None) -> str:
    """Return the date `text` in ISO 8601. Raise ValueError if it is invalid or ambiguous."""
    from _byline.extract.inference.models import get_default_models
    from _byline.extract.metadata.dates.calendar import get_calendar
    from _byline.extract.metadata.dates.scanner import DateFormat, DateScanner

    match = DateScanner(get_calendar(language, get_default_models()), language, None).parse_value(text)
    if match is None:
        raise ValueError(f'"published" must be a date such as 2027-01-04, not {text!r}')
    if match.swapped_day and match.separator != ".":
        raise ValueError(f'"published" is ambiguous: write {text!r} as {match.timestamp.day} or {match.swapped_day}')
    iso_date = match.timestamp.isoformat()
    return iso_date[: len("2027-01")] if match.format == DateFormat.NO_DAY else iso_date
