"""Output as one TEI P5 `teiCorpus` document, with a `TEI` element for each page."""

import re
from collections.abc import Iterable, Iterator
from html import escape

from _byline.crawler.export import Record

_CORPUS_START = (
    b'<?xml version="1.0" encoding="UTF-8"?>\n<teiCorpus xmlns="http://www.tei-c.org/ns/1.0">\n'
    b"<teiHeader><fileDesc><titleStmt><title>Web pages</title></titleStmt>"
    b"<publicationStmt><p>Unpublished</p></publicationStmt>"
    b"<sourceDesc><p>Extracted with byline</p></sourceDesc></fileDesc></teiHeader>\n"
)
# A `teiCorpus` requires at least one document.
_EMPTY_DOCUMENT = (
    b"<TEI><teiHeader><fileDesc><titleStmt><title/></titleStmt><publicationStmt><p/></publicationStmt>"
    b"<sourceDesc><p>No page matched</p></sourceDesc></fileDesc></teiHeader><text><body><p/></body></text></TEI>\n"
)
_INVALID_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# TEI's date attributes accept XML Schema's formats, in which a time has seconds.
_TIME_WITHOUT_SECONDS = re.compile(r"(T\d\d:\d\d)(?!:)")


def iter_tei_chunks(records: Iterable[Record]) -> Iterator[bytes]:
    yield _CORPUS_START
    is_empty = True
    for record in records:
        is_empty = False
        document = f"<TEI>\n{_format_header(record)}\n{_format_text(record)}\n</TEI>\n"
        yield _INVALID_XML.sub("\ufffd", document).encode()
    yield (_EMPTY_DOCUMENT if is_empty else b"") + b"</teiCorpus>\n"


def _format_element(tag: str, text: str | None, **attributes: str) -> str:
    """Return the element `tag` with the escaped `text`, or "" if `text` is empty."""
    formatted_attributes = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())
    return f"<{tag}{formatted_attributes}>{escape(text, quote=False)}</{tag}>" if text else ""


def _wrap_markup(tag: str, markup: str) -> str:
    return f"<{tag}>{markup}</{tag}>" if markup else ""


def _format_date(value: str | None, date_type: str) -> str:
    return _format_element("date", value, type=date_type, when=_TIME_WITHOUT_SECONDS.sub(r"\1:00", value or ""))


def _format_header(record: Record) -> str:
    title = _format_element("title", record["title"]) or "<title/>"
    authors = "".join(
        _wrap_markup("author", _format_element("persName" if author["kind"] == "person" else "orgName", author["name"]))
        for author in record["authors"]
    )
    publisher = _format_element("publisher", record["site_name"] or record.get("site"))
    availability = _format_element("licence", record["license"], target=record["license"] or "") + "".join(
        _format_element("ab", name, type="opt-out") for name in record["opt_out"]
    )
    source = (
        title
        + authors
        + publisher
        + _format_date(record["published"], "published")
        + _format_date(record["modified"], "modified")
        + _format_date(record.get("fetched_at"), "fetched")
        + _format_element("idno", record["url"], type="URL")
        + _format_element("idno", record.get("file"), type="file")
        + _format_element("idno", record.get("warc_record_id"), type="WARC-Record-ID")
    )
    terms = [("kind", record["kind"]), ("section", record["section"]), *(("tag", tag) for tag in record["tags"])]
    terms += [("keyword", keyword) for keyword in record.get("keywords") or ()]
    keywords = "".join(_format_element("term", term, type=term_type) for term_type, term in terms)
    profile = (
        _wrap_markup("abstract", _format_element("p", record.get("summary") or record["description"]))
        + _wrap_markup("langUsage", _format_element("language", record["language"], ident=record["language"] or ""))
        + _wrap_markup("textClass", _wrap_markup("keywords", keywords))
    )
    return (
        f"<teiHeader><fileDesc><titleStmt>{title}{authors}</titleStmt>"
        f"<publicationStmt>{publisher or '<publisher/>'}{_wrap_markup('availability', availability)}</publicationStmt>"
        f"<sourceDesc><bibl>{source}</bibl></sourceDesc></fileDesc>{_wrap_markup('profileDesc', profile)}</teiHeader>"
    )


def _format_text(record: Record) -> str:
    heading = _format_element("head", record["title"])
    body = f'<div type="entry">{heading}\n{_format_paragraphs(record["text"])}</div>'
    if comments := "".join(
        f'<div type="comment">{_format_element("byline", comment["author"])}{_format_paragraphs(comment["text"])}</div>'
        for comment in record["comments"]
    ):
        body += f'\n<div type="comments">{comments}</div>'
    return f"<text><body>{body}</body></text>"


def _format_paragraphs(text: str) -> str:
    paragraphs = escape(text, quote=False).split("\n\n")
    return "".join(f"<p>{paragraph.replace('\n', '\n<lb/>')}</p>\n" for paragraph in paragraphs)
