"""Selection of the title and dates, combined with the declared fields into `Metadata`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from _byline.extract.document import Document
from _byline.extract.features.geometry import PageGeometry
from _byline.extract.inference.ranking import score_candidates
from _byline.extract.metadata import declared
from _byline.extract.metadata.dates.candidates import (
    DateCandidate,
    find_consensus_date,
    find_date_mentions,
    group_mentions_by_day,
)
from _byline.extract.metadata.dates.features import DATE_FEATURE_NAMES, DATE_RANKER, compute_date_features
from _byline.extract.metadata.dates.mentions import ROLE_NAMES, DateMention
from _byline.extract.metadata.dates.selection import (
    select_modified_timestamp,
    select_published_month,
    select_published_timestamp,
)
from _byline.extract.metadata.taxonomy import find_breadcrumb_section, iter_tag_link_texts
from _byline.extract.metadata.titles.candidates import (
    TitleCandidate,
    build_title_candidates,
    find_consensus_title,
    get_declared_titles,
)
from _byline.extract.metadata.titles.features import TITLE_FEATURE_NAMES, TITLE_RANKER, compute_title_features
from _byline.extract.metadata.titles.segments import build_site_keys, find_logo_texts, find_site_name_in_title
from _byline.extract.page import ARTICLE_KIND_INDEX, is_home_page

# Minimum ranker score of a publication date. It is low because the filters have already removed unrelated dates: at
# 0.1, cross-validation lost correct dates in unusual positions.
DATE_THRESHOLD = 0.05
# Minimum score on a page whose kind usually has no date. There, a lower score mostly marks the date of a list item.
UNDATED_KIND_THRESHOLD = 0.3
# Confidence of a value on which all sources agree, for which the ranker is skipped. It approximates the measured
# accuracy of such titles.
CONSENSUS_CONFIDENCE = 0.96


@dataclass(frozen=True, slots=True, kw_only=True)
class Metadata:
    """The metadata of a page. The fields have the same meaning as in `Page`."""

    title: str | None = None
    published: str | None = None
    modified: str | None = None
    site_name: str | None = None
    description: str | None = None
    section: str | None = None
    tags: tuple[str, ...] = ()
    canonical_url: str | None = None
    # The lower of the title probability and the date probability (or the probability that there is no date).
    confidence: float = 0.0
    # Indices of the blocks that display the title.
    title_blocks: tuple[int, ...] = ()
    # All dates that may belong to the page.
    date_mentions: Sequence[DateMention] = ()


class MetadataExtractor:
    """Builds and selects the title and date candidates of one page, for extraction, explanation and training."""

    def __init__(self, document: Document, geometry: PageGeometry | None = None) -> None:
        self.document = document
        self.geometry = geometry or PageGeometry(document)
        self.json_ld_objects = declared.find_page_objects(document.structured_data)
        self.site_names = declared.get_site_names(document.structured_data, self.json_ld_objects)
        self._url = document.url or document.structured_data.get_meta("og:url") or ""
        self._host, _, self._path = self._url.partition("//")[2].partition("/")
        self._declared_titles = get_declared_titles(document, self.json_ld_objects)
        # The logo text is a fallback for a page that declares no site name.
        self._logo_texts = [] if self.site_names else find_logo_texts(document.dom, self._host)
        self._site_keys = build_site_keys(self.site_names or self._logo_texts, self._host)

    def build_title_candidates(self) -> list[TitleCandidate]:
        """Return all title candidates, with their features."""
        document = self.document
        if self._host:
            is_home = is_home_page(self._url)
        else:
            # Without a URL, any page that is not an article may be the home page.
            is_home = not self._path.strip("/") and bool(document.scores.kinds[ARTICLE_KIND_INDEX] <= 0.5)
        candidates = build_title_candidates(
            document, self.geometry, self._declared_titles, self._site_keys, is_home=is_home
        )
        compute_title_features(candidates, document, self.geometry, self._site_keys, self._path.partition("?")[0])
        return candidates

    def find_date_mentions(self, *, include_redundant: bool = True) -> list[DateMention]:
        """Return the dates that may belong to the page. `include_redundant` keeps datelines that repeat the markup."""
        return find_date_mentions(
            self.document, self.geometry, self.json_ld_objects, include_redundant=include_redundant
        )

    def build_date_candidates(self, mentions: list[DateMention]) -> list[DateCandidate]:
        """Return the publication date candidates in `mentions`, with their features."""
        candidates = group_mentions_by_day(self.document, self.geometry, mentions)
        compute_date_features(candidates, self.document, self.geometry, mentions)
        return candidates

    def get_site_name(self, title: TitleCandidate | None) -> str | None:
        """Return the declared site name, else <title> if it equals the logo text, else what <title> adds to `title`."""
        if self.site_names:
            return self.site_names[0]
        document_title = self.document.structured_data.title
        if document_title and document_title in self._logo_texts:
            return document_title
        return find_site_name_in_title(document_title, title.key) if title else None

    def find_consensus_title(self) -> TitleCandidate | None:
        """Return the headline if all sources agree on it, otherwise None."""
        return find_consensus_title(self.geometry, self._declared_titles, self._site_keys)

    def select_title(self) -> tuple[TitleCandidate | None, float]:
        """Return the best title candidate and its probability. A site adapter can override a consensus."""
        document = self.document
        if TITLE_RANKER not in document.adapter and (consensus := self.find_consensus_title()):
            return consensus, CONSENSUS_CONFIDENCE
        titles = self.build_title_candidates()
        return _select_best(titles, score_candidates(document, TITLE_RANKER, titles, TITLE_FEATURE_NAMES))

    def select_date(self) -> tuple[DateCandidate | None, float, list[DateMention]]:
        """Return the best date candidate or None, the probability of that result, and all date mentions."""
        document, is_adapted = self.document, DATE_RANKER in self.document.adapter
        mentions = self.find_date_mentions(include_redundant=is_adapted)
        days = group_mentions_by_day(document, self.geometry, mentions)
        if not is_adapted and (consensus := find_consensus_date(document, self.geometry, days)):
            return consensus, CONSENSUS_CONFIDENCE, mentions
        compute_date_features(days, document, self.geometry, mentions)
        day, score = _select_best(days, score_candidates(document, DATE_RANKER, days, DATE_FEATURE_NAMES))
        threshold = DATE_THRESHOLD if self.geometry.dated_kind_probability > 0.4 else UNDATED_KIND_THRESHOLD
        return (day, score, mentions) if score >= threshold else (None, 1 - score, mentions)


def extract_metadata(document: Document, geometry: PageGeometry | None = None) -> Metadata:
    """Return the title, dates and site fields of `document`. Pass `geometry` to share it with other stages."""
    extractor = MetadataExtractor(document, geometry)
    structured_data, json_ld_objects, geometry = document.structured_data, extractor.json_ld_objects, extractor.geometry
    title, title_score = extractor.select_title()
    day, day_score, mentions = extractor.select_date()
    published = select_published_timestamp(day, mentions) if day else None
    dateline_blocks = {
        geometry.headline_block,
        *[mention.block for mention in (day.mentions if day else ()) if mention.block >= 0],
    }
    modified = select_modified_timestamp(mentions, published, dateline_blocks)
    published_text = (
        published.isoformat() if published else select_published_month(document, mentions, geometry.headline_block)
    )
    text = title.text if title else None
    section = declared.get_section(structured_data, json_ld_objects) or declared.get_json_ld_breadcrumb_section(
        structured_data, text
    )
    return Metadata(
        title=text,
        published=published_text,
        modified=modified.isoformat() if modified else None,
        site_name=extractor.get_site_name(title),
        description=declared.get_description(structured_data, json_ld_objects),
        section=section or find_breadcrumb_section(geometry, text),
        tags=declared.get_tags(document, json_ld_objects, iter_tag_link_texts(geometry)),
        canonical_url=declared.get_canonical_url(document),
        confidence=min(title_score, day_score),
        title_blocks=tuple(sorted(title.blocks)) if title else (),
        date_mentions=mentions,
    )


def explain_metadata(document: Document) -> dict[str, Any]:
    """Return the title and date candidates of `document` with their scores and locations, the selected one first."""
    extractor, dom = MetadataExtractor(document), document.dom

    def format_location(location: int | str) -> str:
        return location if isinstance(location, str) else dom.get_signature(location)

    def format_mention(mention: DateMention) -> dict[str, str]:
        text_field = {"text": dom.block_texts[mention.block][:200]} if mention.block >= 0 else {}
        value = mention.timestamp.isoformat()
        return {
            "place": format_location(mention.location),
            "role": ROLE_NAMES[mention.role],
            "value": value,
            **text_field,
        }

    titles, days = extractor.build_title_candidates(), extractor.build_date_candidates(extractor.find_date_mentions())
    (title, title_score), (day, day_score, _) = extractor.select_title(), extractor.select_date()
    title_rows = [
        _build_explanation_row(
            title_score if title and title.key == candidate.key else None,
            score,
            candidate.text,
            places=list(map(format_location, candidate.locations)),
        )
        for candidate, score in zip(
            titles, score_candidates(document, TITLE_RANKER, titles, TITLE_FEATURE_NAMES), strict=True
        )
    ]
    day_rows = [
        _build_explanation_row(
            day_score if day and day.day == candidate.day else None,
            score,
            str(candidate.day),
            mentions=list(map(format_mention, candidate.mentions)),
        )
        for candidate, score in zip(
            days, score_candidates(document, DATE_RANKER, days, DATE_FEATURE_NAMES), strict=True
        )
    ]
    return {
        field: sorted(rows, key=lambda row: (not row["chosen"], -row["score"]))
        for field, rows in (("title", title_rows), ("published", day_rows))
    }


def _build_explanation_row(selected_score: float | None, score: float, value: str, **details: object) -> dict[str, Any]:
    return {"chosen": selected_score is not None, "score": round(selected_score or score, 3), "value": value, **details}


def _select_best[C](candidates: Sequence[C], scores: list[float]) -> tuple[C | None, float]:
    return (candidates[scores.index(max(scores))], max(scores)) if scores else (None, 0.0)
