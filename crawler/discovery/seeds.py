"""Parsing of seeds: a single URL, a text list, a CSV table or an OPML file."""

import csv
import io
import logging
import re
from itertools import takewhile
from pathlib import Path

from lxml import etree
from w3lib.encoding import html_to_unicode

from _byline.crawler.config import load_config
from _byline.crawler.errors import CrawlerError
from _byline.crawler.urls import MAX_URL_BYTES, get_domain_extractor, get_hostname, get_route, get_site, parse_user_url

logger = logging.getLogger(__name__)

# A line number and the cells of that line.
type _Row = tuple[int, list[str]]

_URL_COLUMN_HEADER = re.compile(
    r"(?:\w+[ _-])?(?:url|uri|link|web ?site|site|domain|home ?page|feed|address|seed|网址)s?", re.I
)
_CREDENTIALS = re.compile(r"://[^/?#@\s]*@")
# The last value of a line such as "example.org/news,example.com". In a query, a comma separates parameter values.
_TRAILING_DOMAIN = re.compile(r"[^?]*[,;|]([\w.-]+\.[^\W\d]+(?:/[^,;|]*)?)")
_INVISIBLE_CHARACTERS = str.maketrans("", "", "\ufeff\u200b\u200e\u200f")
# Top-level domains that more probably are the extension of a missing file.
_FILE_LIKE_TLDS = (".md", ".py", ".sh", ".zip", ".new")


class SeedsError(CrawlerError):
    """The seeds are missing, empty or unreadable."""


def read_seeds(source: str) -> list[str]:
    """Return the normalized seed URLs of `source`, which is a file path, a URL or a domain."""
    if "://" in source:
        return [_validate_seed(source, "The seed")]
    try:
        data = Path(source).expanduser().read_bytes()
    except FileNotFoundError as exc:
        if (url := parse_user_url(source)) and _is_url_argument(source, url):
            return [_validate_seed(source, "The seed")]
        raise SeedsError(f"The seeds file {source} does not exist.") from exc
    except OSError as exc:
        raise SeedsError(f"Cannot read the seeds file {source}: {exc.strerror}.") from exc
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise SeedsError(f"{source} is a workbook or an archive. Save it as CSV, or as text with one URL per line.")
    return parse_seeds(html_to_unicode(None, data)[1], source)


def parse_seeds(text: str, name: str = "seeds") -> list[str]:
    """Return the unique normalized seed URLs in `text`, in order. `name` identifies the source in error messages."""
    text = re.sub(r"\r\n?", "\n", text.translate(_INVISIBLE_CHARACTERS))
    entries = _parse_opml(text, name) if re.match(r"\s*<(?:\?xml|opml|!)", text, re.I) else _parse_text_list(text, name)
    urls = [_validate_seed(entry, f"{name}, line {line_number}") for line_number, entry in entries]
    if not urls:
        raise SeedsError(f"{name} has no seeds. Expected one URL or domain per line.")
    return list(dict.fromkeys(urls))


def _is_url_argument(source: str, url: str) -> bool:
    if url.startswith("http:") or re.search(r":\d+(?:/|$)", source):
        return True
    return bool(get_domain_extractor()(get_hostname(url)).suffix) and not source.lower().endswith(_FILE_LIKE_TLDS)


def _is_unambiguous_url(text: str) -> bool:
    """Return True if `text` is a URL or a domain, and cannot be a name with a dot or a relative link."""
    url = _parse_seed_url(text)
    return url is not None and ("://" in text or _is_url_argument(text, url))


def _validate_seed(entry: str, location: str) -> str:
    if _CREDENTIALS.search(entry):
        raise SeedsError(f"{location}: the URL contains a username or password. Put the login in byline.toml instead.")
    if url := _parse_seed_url(entry):
        route = get_route(entry.strip("\"'<>,;"))
        return load_config().strip_unrendered_route(url + route) if route else url
    if len(entry) > MAX_URL_BYTES:
        raise SeedsError(f"{location}: the URL is longer than {MAX_URL_BYTES:,} bytes.")
    raise SeedsError(f"{location}: expected one http(s) URL or domain, got {entry[:100]!r}.")


def _parse_seed_url(entry: str) -> str | None:
    # Two URLs on one line, or a URL and a comment, must not be parsed as one long path.
    if len(entry.split()) != 1 or re.search(r"[,;|]https?://", entry, re.I):
        return None
    if (match := _TRAILING_DOMAIN.fullmatch(entry)) and _is_unambiguous_url(match[1]):
        return None
    return parse_user_url(re.sub(r"(?i)^feed:(?://)?", "", entry.strip("\"'<>“”").rstrip(",;")))


def _parse_opml(text: str, name: str) -> list[tuple[int, str]]:
    # Feed readers export unescaped ampersands, and a recovering parser would drop part of the URL.
    text = re.sub(r"&(?!#?\w{1,10};)", "&amp;", text.lstrip())
    try:
        root = etree.fromstring(text.encode(), etree.XMLParser(encoding="utf-8", resolve_entities=False))
    except etree.XMLSyntaxError as exc:
        raise SeedsError(f"{name} is not valid OPML: {exc.msg}.") from exc
    if str(root.tag).lower() != "opml":
        raise SeedsError(f"{name} is XML or HTML, but not OPML. To crawl a feed or a sitemap, give its URL.")
    entries = []
    outlines = etree.iterwalk(root, events=("start",), tag=etree.Element)
    for _, outline in outlines:
        attributes = {attribute_name.lower(): value.strip() for attribute_name, value in outline.items()}
        if attributes.get("iscomment", "").lower() == "true":
            # The outlines under a comment are comments too (OPML 2.0).
            outlines.skip_subtree()
            continue
        # Include the home page: a feed is often on a different site from its articles. Readers copy it from the feed,
        # where it may be a relative link or a placeholder.
        home_url = attributes.get("htmlurl", "")
        urls = (attributes.get("xmlurl"), _is_unambiguous_url(home_url) and home_url, attributes.get("url"))
        entries += [(outline.sourceline or 0, url) for url in urls if url]
    return entries


def _parse_text_list(text: str, name: str) -> list[tuple[int, str]]:
    numbered = enumerate(text.split("\n"), 1)
    lines = [(line_number, re.split(r"(?:^|\s)#", line, maxsplit=1)[0].strip()) for line_number, line in numbered]
    lines = [(line_number, line) for line_number, line in lines if line.strip(',;"')]
    if all(_parse_seed_url(line) for _, line in lines):
        return lines
    tables = [_parse_csv_rows(text, delimiter, name) for delimiter in ",;\t|" if delimiter in text]
    rows = max(tables, key=_count_rows_with_url, default=[])
    cells = [(line_number, cell) for line_number, row in rows for cell in row if cell]
    if cells and all(_is_unambiguous_url(cell) for _, cell in cells):
        return cells
    if _count_rows_with_url(rows) * 2 > sum(any(map(_parse_seed_url, cells)) for _, cells in rows):
        return _select_url_column(rows, name)
    # A single column, possibly below a title and a header.
    preamble = takewhile(lambda line: not _parse_seed_url(line), (line for _, line in lines))
    headers = [index for index, line in enumerate(preamble) if _URL_COLUMN_HEADER.fullmatch(line.strip('",;'))]
    return lines[headers[-1] + 1 :] if headers else lines


def _parse_csv_rows(text: str, delimiter: str, name: str) -> list[_Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as exc:
        raise SeedsError(f"{name}, line {reader.line_num}: {exc}.") from exc
    return [(line_number, cells) for line_number, cells in rows if any(cells) and not re.match(r"#.", cells[0])]


def _count_rows_with_url(rows: list[_Row]) -> int:
    return sum(len(cells) > 1 and any(map(_parse_seed_url, cells)) for _, cells in rows)


def _select_url_column(rows: list[_Row], name: str) -> list[tuple[int, str]]:
    """Return the line number and value of each cell in the URL column, skipping any title and header rows."""
    start = next(index for index, (_, cells) in enumerate(rows) if len(cells) > 1 and any(map(_parse_seed_url, cells)))
    headers: list[str] = []
    for index, (_, cells) in enumerate(rows[:start]):
        if any(map(_URL_COLUMN_HEADER.fullmatch, cells)):
            headers, start = cells, index + 1
    rows = rows[start:]

    def get_cell(cells: list[str], column: int) -> str:
        return cells[column] if column < len(cells) else ""

    def score_column(column: int) -> tuple[bool, bool, bool, int, int]:
        url_cells = [get_cell(cells, column) for _, cells in rows if _parse_seed_url(get_cell(cells, column))]
        header = get_cell(headers, column).lower()
        has_url_header = bool(_URL_COLUMN_HEADER.fullmatch(header))
        return (
            bool(url_cells),
            header == "url",
            has_url_header,
            sum("://" in entry for entry in url_cells),
            len(url_cells),
        )

    scores = [score_column(column) for column in range(max(len(cells) for _, cells in rows))]
    if scores.count(max(scores)) > 1:
        raise SeedsError(f'{name}, line {rows[0][0]}: multiple columns contain URLs. Name one of them "url".')
    column = scores.index(max(scores))
    for line_number, cells in rows:
        # A value without a header may be a second seed, unless it is the name of the first one's site.
        unlabeled_urls = filter(_is_unambiguous_url, [get_cell(cells, column), *cells[len(headers) :]])
        if len({get_site(_parse_seed_url(url) or "") for url in unlabeled_urls}) > 1:
            raise SeedsError(
                f'{name}, line {line_number}: multiple URLs. Put one on each line, or name a column "url".'
            )
        if not get_cell(cells, column):
            logger.warning("%s, line %d has no URL and was skipped.", name, line_number)
    return [(line_number, get_cell(cells, column)) for line_number, cells in rows if get_cell(cells, column)]
