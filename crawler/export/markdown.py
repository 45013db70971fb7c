"""Output as a directory of Markdown files with YAML front matter."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from _byline.crawler.export import Record
from _byline.crawler.export.serialization import encode_json_lines
from _byline.extract.rendering.markdown import escape_lines

_CONTENT_FIELDS = ("text", "markdown", "comments", "images")
# A character has up to four bytes, and most file systems limit a name to 255 bytes.
_MAX_SLUG_LENGTH = 56
# JSON is valid YAML, except for these characters.
_INVALID_YAML = re.compile("[\x7f\ufffe\uffff]")


def write_markdown(records: Iterable[Record], output_directory: Path) -> None:
    """Write one file for each of `records`. The file of the same page is replaced, and other files are kept."""
    output_directory.mkdir(parents=True, exist_ok=True)
    for record in records:
        body = record.get("markdown") or escape_lines(record["text"])
        (output_directory / _build_file_name(record)).write_bytes(f"{_format_front_matter(record)}\n{body}\n".encode())


def _build_file_name(record: Record) -> str:
    """Return a name that is stable across runs, and differs between captures of one URL in an archive."""
    location = record["url"] or record.get("file") or "page"
    identity = location if "id" in record else f"{location} {record.get('file')} {record.get('warc_record_id')}"
    slug = "-".join(re.findall(r"[^\W_]+", unquote(location.split("://", 1)[-1]).lower()))[:_MAX_SLUG_LENGTH]
    return f"{slug.rstrip('-') or 'page'}-{hashlib.sha256(identity.encode()).hexdigest()[:12]}.md"


def _format_front_matter(record: Record) -> str:
    values = record | {"authors": [author["name"] for author in record["authors"]]}
    fields = ({name: value} for name, value in values.items() if name not in _CONTENT_FIELDS and value is not None)
    lines = (line.decode()[2:-2].replace('":', ": ", 1) for line in encode_json_lines(fields))
    return _INVALID_YAML.sub("\ufffd", "\n".join(("---", *lines, "---\n")))
