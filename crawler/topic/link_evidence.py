"""The data from which an unfetched link is scored. It is stored as JSON in the link's frontier row."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple, Self
from urllib.parse import unquote

from _byline.crawler.topic.vectorizer import LanguageVectorizer

# Further parents add no information, and without a limit every page would rewrite the rows of navigation links.
MAX_PARENTS = 12
# Characters of context on each side of the anchor: about a dozen words, as in the published methods.
_CONTEXT_CHARACTERS = 80
# Headlines are shorter than this. A longer anchor is a link that wraps an entire teaser.
_MAX_ANCHOR_LENGTH = 200
_FILE_EXTENSION = re.compile(r"\.[a-z]{2,5}$")


class TopicLink(NamedTuple):
    """A link on a page."""

    url: str
    text: str = ""
    context: str = ""
    # From 0 (navigation or boilerplate link) to 1 (article link).
    article_score: float = 0.5


class ParentPage(NamedTuple):
    """A page that contains the link, with its relevance at the time it was fetched."""

    url_hash: int
    # Relevance divided by the threshold.
    relevance_ratio: float
    link_count: int


@dataclass(slots=True)
class LinkEvidence:
    """The terms and parent pages of a link.

    `anchor_terms` come from the anchor text and the last URL path segment; `context_terms` from the text around the
    anchor.
    """

    anchor_terms: list[str]
    context_terms: list[str]
    # Mean IDF of `anchor_terms` in general text. It is low for links to index pages and for navigation links.
    mean_idf: float
    article_score: float
    parents: list[ParentPage]

    @classmethod
    def from_link(cls, link: TopicLink, vectorizer: LanguageVectorizer) -> Self:
        anchor_text = link.text[:_MAX_ANCHOR_LENGTH]
        slug = _FILE_EXTENSION.sub("", unquote(link.url.split("/", 3)[-1].rstrip("/").rpartition("/")[2]))
        anchor_terms = list(dict.fromkeys(vectorizer.extract_terms(f"{anchor_text} | {slug[:_MAX_ANCHOR_LENGTH]}")))
        anchor_offset = max(0, link.context.find(anchor_text))
        context_text = link.context[
            max(0, anchor_offset - _CONTEXT_CHARACTERS) : anchor_offset + len(anchor_text) + _CONTEXT_CHARACTERS
        ]
        context_terms = (
            list(dict.fromkeys(vectorizer.extract_terms(context_text)))
            if len(context_text) > len(anchor_text)
            else anchor_terms
        )
        mean_idf = sum(map(vectorizer.analyzer.language.get_idf, anchor_terms)) / (len(anchor_terms) or 1)
        return cls(anchor_terms, context_terms, round(mean_idf, 1), round(link.article_score, 2), [])

    def to_json(self) -> list[Any]:
        """Return the fields as a positional list. The order is part of the database format."""
        return [
            "|".join(self.anchor_terms),
            "|".join(self.context_terms),
            self.mean_idf,
            self.article_score,
            list(map(list, self.parents)),
        ]

    @classmethod
    def from_json(cls, values: list[Any]) -> Self:
        anchor_terms, context_terms = (list(filter(None, str.split(terms, "|"))) for terms in values[:2])
        return cls(anchor_terms, context_terms, values[2], values[3], [ParentPage(*parent) for parent in values[4]])

    def add_parent(self, parent: ParentPage) -> bool:
        """Add `parent` and return True, or return False if it is a duplicate or the list is full.

        In a full list, an on-topic `parent` replaces the least relevant parent if that one is off topic.
        """
        if any(other.url_hash == parent.url_hash for other in self.parents):
            return False
        if len(self.parents) == MAX_PARENTS:
            least_relevant = min(self.parents, key=lambda other: other.relevance_ratio)
            if parent.relevance_ratio < 1 or least_relevant.relevance_ratio >= 1:
                return False
            self.parents.remove(least_relevant)
        self.parents.append(parent)
        return True


@dataclass(frozen=True, slots=True)
class LinkObservation:
    """The evidence and feature vector of a link at the time it was fetched: a training example for the link model."""

    evidence: LinkEvidence
    features: list[float]

    def to_json(self) -> dict[str, Any]:
        """Return the value of the `topic_pages.link` column."""
        return {"evidence": self.evidence.to_json(), "features": self.features}

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        return cls(LinkEvidence.from_json(values["evidence"]), values["features"])


def get_url_section(url: str) -> str:
    """Return the site section of `url`: its host and first two directory segments, omitting numeric segments."""
    host, *segments = url.partition("?")[0].rstrip("/").split("/")[2:]
    return "/".join([host, *(segment for segment in segments[:-1][:2] if not segment.isdigit()), ""])
