"""Features that all author candidates of a page share."""

from typing import NamedTuple
from urllib.parse import urlsplit

from _byline.extract.authors import keywords
from _byline.extract.authors.declared import get_publisher_names
from _byline.extract.authors.lines import PageLandmarks
from _byline.extract.authors.names import get_cached_name_key
from _byline.extract.authors.ner import read_given_names
from _byline.extract.document import Document
from _byline.extract.features.keywords import GIVEN_NAMES_FILE
from _byline.extract.html.structured_data import get_schema_types
from _byline.extract.inference.ranking import FeatureRow
from _byline.extract.page import ARTICLE_KIND_INDEX, FORUM_KIND_INDEX

_MAX_TEXT_CHARS = 10_000


class PageContext(NamedTuple):
    """Page-level inputs for the features of all candidates."""

    document: Document
    title: str
    landmarks: PageLandmarks
    # Name keys of the site and its publisher, and the host name without dots and hyphens.
    publisher_keys: list[str]
    host_key: str
    given_names: frozenset[str]
    # The blocks from the start to the end of the main text. The people that an article is about recur in it.
    text: str


def build_page_context(
    document: Document, landmarks: PageLandmarks, title: str | None, site_name: str | None
) -> PageContext:
    """Return the context for `document`. Publisher keys come from `site_name`, the host name and JSON-LD."""
    try:
        host = urlsplit(document.url or document.structured_data.get_meta("og:url") or "").netloc.removeprefix("www.")
    except ValueError:
        host = ""
    names = {site_name or "", max(host.split(".")[:-1], key=len, default=""), *get_publisher_names(document)}
    publisher_keys = [key for name in names if (key := get_cached_name_key(name[:100]))]
    given_names = document.models.load_file(GIVEN_NAMES_FILE, read_given_names)
    text = " ".join(document.dom.block_texts[landmarks.first_text_block : landmarks.last_text_block + 1])
    host_key = host.replace(".", "").replace("-", "")
    return PageContext(document, title or "", landmarks, publisher_keys, host_key, given_names, text[:_MAX_TEXT_CHARS])


def get_page_features(page: PageContext) -> FeatureRow:
    """Return the PAGE_FEATURES of `page`."""
    document, scores = page.document, page.document.scores
    types = " ".join(map(get_schema_types, document.structured_data.json_ld))
    return {
        "page_article": scores.kinds.item(ARTICLE_KIND_INDEX),
        "page_forum": scores.kinds.item(FORUM_KIND_INDEX),
        "page_best_block": scores.author.item(page.landmarks.byline_block),
        "page_best_date": scores.date.item(scores.date.argmax()),
        "page_blocks": page.landmarks.last_text_block - page.landmarks.first_text_block,
        "page_is_news": "News" in types,
        "page_is_blog": "Blog" in types,
        "page_is_dated": "article:published_time" in document.structured_data.meta,
        "page_english": document.language == "en",
        "page_unspaced": document.language in keywords.UNSPACED_LANGUAGES,
    }
