"""Export as a labeled directory, the input format of `byline train` and `byline evaluate`."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from _byline.crawler.errors import CrawlerError
from _byline.crawler.export.files import open_atomic
from _byline.crawler.export.serialization import encode_json_lines
from _byline.crawler.export.source import ExportSource
from _byline.crawler.store.pages.captures import Capture
from _byline.crawler.store.pages.records import PageRecord
from _byline.crawler.store.review.block_labels import build_relabeled_page, get_corrected_blocks
from _byline.crawler.store.review.capture_extraction import extract_first_part
from _byline.crawler.terminal import print_stderr
from _byline.extract.errors import ExtractionError, ModelError
from _byline.extract.evaluation.dataset import LABELS_FILE

_SOURCE_NAME = "byline"


def write_labeled(source: ExportSource, output_directory: Path) -> None:
    labels_path = output_directory / LABELS_FILE
    if labels_path.exists():
        with labels_path.open("rb") as lines:
            if any(line.strip() and f'"source":"{_SOURCE_NAME}"'.encode() not in line for line in lines):
                raise CrawlerError(f"{labels_path} contains labels not written by an export. Use a different --output.")
    (output_directory / "html").mkdir(parents=True, exist_ok=True)
    with open_atomic(labels_path) as file:
        file.writelines(encode_json_lines(_write_examples(source, output_directory)))


def _write_examples(source: ExportSource, output_directory: Path) -> Iterator[PageRecord]:
    """Write the HTML of each page in `source` to `output_directory`, and yield its labels record."""
    for record, capture in source.iter_captures():
        # Derive the file name from the URL, so that it is stable across exports and databases.
        relative_path = f"html/{hashlib.sha256(record['url'].encode()).hexdigest()[:20]}.html"
        try:
            labels = _build_labels(source, record, capture)
        except ModelError:
            raise
        except ExtractionError as error:
            print_stderr(f"Skipped {record['url']}: {error}")
            source.page_count -= 1
            continue
        (output_directory / relative_path).write_bytes(capture.body)
        yield {"file": relative_path} | {key: value for key, value in labels.items() if value is not None}


def _build_labels(source: ExportSource, record: PageRecord, capture: Capture) -> PageRecord:
    extraction_result = extract_first_part(capture, source.get_extraction_options(record))
    corrected_labels = source.load_corrected_labels(record)
    if capture.continuations:
        # The HTML file has only the first page of a paginated article, so the labels must cover only that page.
        first_page = build_relabeled_page(extraction_result, corrected_labels).to_dict()
        record = record | {name: first_page[name] for name in ("text", "comments", "images")}
    return {
        "source": _SOURCE_NAME,
        "labeled_by": "person" if record["reviewed"] else "model",
        "url": record["url"],
        "site": record["site"],
        "content_type": capture.content_type,
        "lang": record["language"],
        "kind": record["kind"],
        "title": record["title"],
        "authors": [author["name"] for author in record["authors"]],
        "published": record["published"] and record["published"][:10],
        "text": record["text"],
        "comments": "\n".join(comment["text"] for comment in record["comments"]),
        "images": [[image["url"]] for image in record["images"]],
        "blocks": [
            {"xpath": block.xpath, "label": block.label}
            for block in get_corrected_blocks(extraction_result, corrected_labels)
        ],
    }
