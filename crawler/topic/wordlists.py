"""Reading and writing of the text files that a topic file references: term lists with or without weights."""

import csv
import io
import math
import re
from collections.abc import Mapping
from pathlib import Path

from w3lib.encoding import html_to_unicode

from _byline.crawler.topic.definition import TopicError

# The same limit as for an HTML page.
MAX_FILE_BYTES = 10_000_000
_NUMBER = re.compile(r"[-+−]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?")
_HEADER = re.compile(r"(?:terms?|words?|keywords?)\W+weights?", re.IGNORECASE)
_SEPARATORS = "\t;=,:，："


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise TopicError(f"{path} is larger than {MAX_FILE_BYTES // 1_000_000} MB.")
        return path.read_bytes()
    except FileNotFoundError as exc:
        raise TopicError(f"{path} does not exist.") from exc
    except OSError as exc:
        raise TopicError(f"cannot read {path}: {exc.strerror}.") from exc


def read_text(path: Path) -> str:
    """Return the decoded content of `path` with LF line endings. Raise TopicError if it is not valid text."""
    data = read_bytes(path)
    text = html_to_unicode("text/plain; charset=utf-8", data)[1]
    if "\0" in text or text.count("\ufffd") > data.count("\ufffd".encode()):
        raise TopicError(f"{path} is not UTF-8 text. Convert it to plain text in UTF-8.")
    return re.sub(r"\r\n?", "\n", text)


def read_weights(path: Path) -> dict[str, float]:
    """Return the weights by term from the lexicon file at `path`.

    Each line has a term and an optional weight (default 1), separated by a tab, space, comma, semicolon, colon or
    equals sign.
    """
    weights: dict[str, float] = {}
    lines = _read_lines(path)
    # Skip the column header and any title lines before it.
    header_index = next(
        (index for index, (_, line) in enumerate(lines) if _HEADER.fullmatch(line.replace('"', ""))), -1
    )
    lines = lines[header_index + 1 :]
    for line_number, line in lines:
        term, weight = _split_line(line)
        if weight is None:
            # Reject a number without a term, and an unweighted first line before a weighted line, which may be a title.
            is_title = line_number == lines[0][0] and len(lines) > 1 and _split_line(lines[1][1])[1] is not None
            weight = "" if is_title or _NUMBER.fullmatch(term) else "1"
        if not any(map(str.isalnum, term)) or not _NUMBER.fullmatch(weight) or not math.isfinite(_parse_weight(weight)):
            raise TopicError(f"{path}, line {line_number}: expected a term and then its weight; found {line[:80]!r}.")
        weights[" ".join(term.lower().split())] = _parse_weight(weight)
    return weights


def read_terms(path: Path) -> tuple[str, ...]:
    """Return the terms in `path`, one per line, ignoring the frequency and tag columns of a jieba dictionary."""
    terms = (re.sub(r"(?<=[^\x00-\x7f]) \d+(?: [a-z]+)?$", "", " ".join(line.split())) for _, line in _read_lines(path))
    return tuple(dict.fromkeys(term.strip('"').lower() for term in terms))


def format_weights(weights: Mapping[str, float]) -> str:
    """Serialize `weights` as tab-separated lines that `read_weights` can parse."""
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        (term, f"{weight:g}") for term, weight in weights.items()
    )
    return text.getvalue()


def _read_lines(path: Path) -> list[tuple[int, str]]:
    """Return (line number, line) for each line of `path` that is not blank, a comment or a `sep=` directive."""
    lines = enumerate((line.strip().strip("\t;, ") for line in read_text(path).split("\n")), 1)
    return [(line_number, line) for line_number, line in lines if line and not line.startswith(("#", "sep="))]


def _split_line(line: str) -> tuple[str, str | None]:
    """Split `line` into a term and its weight string, which is None if absent."""
    head, _, last = " ".join(line.split()).rpartition(" ")
    if "\t" not in line and _NUMBER.fullmatch(last) and head:
        return head.rstrip(_SEPARATORS + " ").strip('"'), last
    for separator in _SEPARATORS:
        if separator in line:
            term, *rest = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            return term.strip(), separator.join(cell.strip() for cell in rest if cell.strip()) or None
    return line.strip('"'), None


def _parse_weight(weight: str) -> float:
    return float(weight.replace(",", ".").replace("−", "-"))
