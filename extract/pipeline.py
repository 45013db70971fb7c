"""The extraction pipeline.

`build_document` parses a page and scores its blocks, `extract_fields` selects the metadata, content and authors, and
`build_page` renders the result. `extract_page` runs all three, and `extract` is its public form.
Each `yield` ends a stage; see `extract.stages`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from _byline.extract.authors.selection import ScoredCandidate, build_authors, score_author_candidates
from _byline.extract.comments.detection import label_comment_threads
from _byline.extract.comments.grouping import extract_comments
from _byline.extract.content.postprocessing import remove_byline_blocks
from _byline.extract.content.selection import Content, select_content
from _byline.extract.document import MAIN, Document
from _byline.extract.errors import LanguageMismatchError
from _byline.extract.features import build_features
from _byline.extract.features.geometry import PageGeometry
from _byline.extract.html.dom import build_dom
from _byline.extract.html.links import Link, find_links
from _byline.extract.html.parser import Element, build_tree, read_source
from _byline.extract.html.structured_data import HeadLink, parse_structured_data
from _byline.extract.inference.adapters import get_page_site
from _byline.extract.inference.block_classifier import classify_blocks
from _byline.extract.inference.models import ModelSet, get_default_models
from _byline.extract.metadata import (
    Metadata,
    apply_selectors,
    detect_flags,
    detect_language,
    extract_images,
    extract_metadata,
)
from _byline.extract.options import Favor, Hints, Options
from _byline.extract.page import Author, Image, Kind, Page, Profile, is_listing
from _byline.extract.rendering.blocks import render_markdown, render_text
from _byline.extract.rendering.markdown import escape_lines
from _byline.extract.rights import extract_license, extract_opt_outs
from _byline.extract.stages import StagedFunction, Stages

# These scale the confidence of an article that lacks a field, so that review finds it. Articles without a date are
# rarer than articles without an author.
_MISSING_DATE_FACTOR, _MISSING_AUTHOR_FACTOR = 0.5, 0.7


@dataclass(frozen=True, kw_only=True)
class ExtractionResult:
    """An extracted `page`, with the intermediate results that the crawler and `extract.explain` use."""

    page: Page
    document: Document
    options: Options
    geometry: PageGeometry
    metadata: Metadata
    content: Content
    # Empty for a listing, whose bylines belong to its items.
    author_candidates: list[ScoredCandidate]

    @property
    def root(self) -> Element:
        """The root element of the page."""
        return self.document.dom.elements[0]

    @property
    def base_url(self) -> str | None:
        """The base URL for relative links."""
        return self.document.base_url

    @property
    def head_links(self) -> list[HeadLink]:
        """The page's <link> elements."""
        links = self.document.structured_data.links
        return [
            link if link.href.isascii() else link._replace(href=self.document.encode_query(link.href)) for link in links
        ]

    @property
    def robots_directives(self) -> tuple[str, ...]:
        """The content of each robots meta tag that addresses all crawlers or this one."""
        meta = self.document.structured_data.meta
        return (*meta.get("robots", ()), *meta.get("byline", ()))

    def get_profiles(self) -> tuple[Profile, ...]:
        """Return the details that the page shows about its authors, or about its subject if it is a profile page."""
        from _byline.extract.profiles import extract_profiles

        # A forum shows ranks and signatures where an article shows job titles and biographies.
        return extract_profiles(self.document, () if self.page.kind == "forum" else self.page.authors)

    def get_links(self) -> list[Link]:
        """Return the page's links in document order. They are collected on the first call."""
        return self._links

    @cached_property
    def _links(self) -> list[Link]:
        return find_links(self.document)


def extract(
    html: bytes | str,
    url: str | None = None,
    *,
    content_type: str | None = None,
    favor: Favor = "balanced",
    include: Iterable[str] = (),
    selectors: Mapping[str, str] | None = None,
) -> Page:
    """Extract the text, authors, metadata and comments of one HTML page.

    `url` resolves relative links and is an input of the models. `content_type` is the HTTP header, whose charset
    overrides the page's own. `favor` is "balanced", "precision" or "recall", and applies to the text. `include` adds
    any of "markdown", "keywords" and "summary". `selectors` maps field names to CSS or XPath selectors that override
    the models.

    Raise `LimitError` if the page exceeds a size limit, `ModelError` if a model file is unusable, and
    `ExtractionError` if an option is invalid.
    """
    optional_fields = [name.strip() for name in include.split(",")] if isinstance(include, str) else include
    options = Options(favor=favor, include=tuple(optional_fields), selectors=selectors or {})
    return extract_page(html, url, content_type=content_type, options=options).page


@StagedFunction
def extract_page(
    html: bytes | str,
    url: str | None = None,
    *,
    content_type: str | None = None,
    hints: Hints | None = None,
    options: Options | None = None,
    models: ModelSet | None = None,
    languages: tuple[str, ...] = (),
) -> Stages[ExtractionResult]:
    """Run the whole pipeline on `html`, and return the page with its intermediate results."""
    document = yield from build_document.iter_stages(
        html, url, content_type=content_type, hints=hints, models=models, languages=languages
    )
    return (yield from extract_fields.iter_stages(document, options or Options()))


@StagedFunction
def build_document(
    html: bytes | str,
    url: str | None = None,
    *,
    content_type: str | None = None,
    hints: Hints | None = None,
    models: ModelSet | None = None,
    languages: tuple[str, ...] = (),
) -> Stages[Document]:
    """Parse `html`, compute its features and score its blocks with `models`.

    Raise LanguageMismatchError if `languages` is not empty and lacks the language of the page.
    """
    models = models or get_default_models()
    source, encoding = read_source(html, url=url, content_type=content_type)
    yield
    root = build_tree(source)
    yield
    dom = build_dom(root)
    yield
    structured_data = parse_structured_data(dom)
    yield
    language = detect_language(dom, structured_data, url)
    if languages and language not in languages:
        raise LanguageMismatchError(f"The language is {language}: expected {', '.join(languages)}.")
    yield
    features = build_features(dom, structured_data, url, language, models)
    yield
    adapter = models.adapters.get(get_page_site(url, structured_data), {}) if models.adapters else {}
    scores = classify_blocks(dom, features, models, adapter)
    yield
    scores = label_comment_threads(dom, features, scores)
    yield
    return Document(
        url=url,
        dom=dom,
        structured_data=structured_data,
        hints=hints or Hints(),
        language=language,
        features=features,
        scores=scores,
        models=models,
        adapter=adapter,
        source=source,
        encoding=encoding,
    )


@StagedFunction
def extract_fields(document: Document, options: Options) -> Stages[ExtractionResult]:
    """Extract every field from the scored `document`."""
    geometry = PageGeometry(document)
    yield
    metadata = extract_metadata(document, geometry)
    yield
    kind_scores = geometry.kind_scores
    content = select_content(document, options.favor, kind_scores["article"], metadata.title_blocks)
    kind = _select_kind(document, kind_scores, metadata, content)
    yield
    candidates = [] if is_listing(kind) else score_author_candidates(document, metadata.title, metadata.site_name)
    authors = build_authors(document, candidates)
    blocks = remove_byline_blocks(document.dom, content.blocks, [author.name for author in authors])
    yield
    content = Content(content.source, blocks, content.embedded_text)
    page = yield from build_page.iter_stages(
        document, geometry, options, kind=kind, metadata=metadata, content=content, authors=authors
    )
    return ExtractionResult(
        page=page,
        document=document,
        options=options,
        geometry=geometry,
        metadata=metadata,
        content=content,
        author_candidates=candidates,
    )


@StagedFunction
def build_page(
    document: Document,
    geometry: PageGeometry,
    options: Options,
    *,
    kind: Kind | None,
    metadata: Metadata,
    content: Content,
    authors: list[Author],
) -> Stages[Page]:
    """Extract the comments, images and flags, render `content`, and apply the selectors and fields in `options`."""
    comments = extract_comments(document, content.blocks)
    yield
    images = extract_images(document, geometry)
    yield
    text = content.embedded_text or render_text(document, content.blocks)
    yield
    has_byline_or_date = metadata.published is not None or any(author.source == "byline" for author in authors)
    flags = detect_flags(document, geometry, text, has_byline_or_date=has_byline_or_date)
    confidences = [_estimate_text_confidence(document), metadata.confidence, *(author.confidence for author in authors)]
    page = Page(
        url=document.url,
        kind=kind,
        title=metadata.title,
        authors=tuple(authors),
        published=metadata.published,
        modified=metadata.modified,
        language=document.language,
        text=text,
        text_source=content.source,
        comments=tuple(comments),
        images=tuple(images.values()),
        site_name=metadata.site_name,
        description=metadata.description,
        section=metadata.section,
        tags=metadata.tags,
        canonical_url=metadata.canonical_url,
        flags=flags,
        license=extract_license(document),
        opt_out=extract_opt_outs(document),
        confidence=round(min(confidences), 3),
    )
    if options.selectors:
        page = apply_selectors(document, page, options.selectors)
    if kind == "article" and not (page.published and page.authors):
        factor = (1 if page.published else _MISSING_DATE_FACTOR) * (1 if page.authors else _MISSING_AUTHOR_FACTOR)
        page = replace(page, confidence=round(page.confidence * factor, 3))
    return (yield from _add_optional_fields(page, document, content, images, options.include))


def _select_kind(document: Document, scores: dict[Kind, float], metadata: Metadata, content: Content) -> Kind | None:
    """Return the kind with the highest of `scores`, or None if the page has no title and no text."""
    kind = max(scores, key=scores.__getitem__)
    if content.embedded_text:
        # The models scored the visible markup, which does not contain the embedded article.
        return kind if kind == "product" else "article"
    return kind if metadata.title or any(document.dom.block_texts) else None


def _estimate_text_confidence(document: Document) -> float:
    """Return the expected word F1 of the blocks above probability 0.5, under the classifier's own probabilities."""
    words, main = document.features.get_feature("words"), document.scores.labels[:, MAIN]
    selected_words = words * (main > 0.5)
    return float(2 * np.dot(selected_words, main) / max(selected_words.sum() + np.dot(words, main), 1))


def _add_optional_fields(
    page: Page, document: Document, content: Content, images: dict[int, Image], include: tuple[str, ...]
) -> Stages[Page]:
    if "markdown" in include:
        yield
        if content.blocks and page.text_source != "selector":
            page = replace(page, markdown=render_markdown(document, content.blocks, images))
        else:
            page = replace(page, markdown=escape_lines(page.text))
    # Imported on demand, because the stemmers and word frequencies are slow to load.
    if "keywords" in include:
        from _byline.extract.summarization.keywords import extract_keywords

        yield
        page = replace(page, keywords=extract_keywords(page.text, page.title, page.language))
    if "summary" in include:
        from _byline.extract.summarization.summary import summarize_text

        yield
        page = replace(page, summary=summarize_text(page.text, page.title, page.language))
    return page
