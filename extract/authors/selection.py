"""Select the authors of a page from its scored candidates."""

from typing import Any, NamedTuple

from _byline.extract.authors.candidates import AuthorCandidate
from _byline.extract.authors.features import AUTHOR_FEATURE_NAMES, FeatureRow, build_candidate_features
from _byline.extract.authors.mentions import COMMA, CONJUNCTION, DIVIDER
from _byline.extract.authors.record import build_author, get_author_kind
from _byline.extract.document import Document
from _byline.extract.inference.ranking import score_candidates
from _byline.extract.language.transliteration import is_transliteration
from _byline.extract.page import Author

AUTHOR_RANKER = "authors"
# The minimum probability of the best name.
AUTHOR_THRESHOLD = 0.3
# The minimum probability of a further name that follows "and", and of one that the page credits separately.
CONJUNCTION_THRESHOLD, SEPARATE_CREDIT_THRESHOLD = 0.15, 0.6
# The minimum probability of an explicitly credited person, if the alternative is the publisher or nobody.
FALLBACK_THRESHOLD = 0.05


class ScoredCandidate(NamedTuple):
    """A candidate, its features by name, and the ranker's probability that it is an author."""

    candidate: AuthorCandidate
    row: FeatureRow
    probability: float


def extract_authors(document: Document, *, title: str | None, site_name: str | None) -> list[Author]:
    """Return the authors of `document` in credit order. `title` and `site_name` are its extracted metadata."""
    return build_authors(document, score_author_candidates(document, title, site_name))


def build_authors(document: Document, scored: list[ScoredCandidate]) -> list[Author]:
    """Return the records of the entries of `scored` that are authors."""
    selected = select_authors(scored, use_fallback=AUTHOR_RANKER not in document.adapter)
    return [build_author(document, *item) for item in selected]


def explain_authors(document: Document, *, title: str | None, site_name: str | None) -> list[dict[str, Any]]:
    """Return the evidence, features and selection result of each candidate, by descending probability."""
    scored = score_author_candidates(document, title, site_name)
    selected_names = {author.name for author in build_authors(document, scored)}
    return [
        {
            "name": candidate.name,
            "chosen": candidate.name in selected_names,
            "confidence": round(probability, 3),
            "evidence": [
                {
                    "where": mention.credit.source if mention.credit else document.dom.get_signature(mention.node),
                    "text": mention.line.text,
                    "ner": round(mention.author_probability, 3),
                }
                for mention in candidate.mentions
            ],
            "features": {name: round(float(value), 3) for name, value in row.items() if value not in (0, -1)},
        }
        for candidate, row, probability in sorted(scored, key=lambda item: -item.probability)
    ]


def select_authors(scored: list[ScoredCandidate], *, use_fallback: bool = True) -> list[ScoredCandidate]:
    """Return the entries of `scored` that are authors: in visible order if all are visible, else in input order.

    `use_fallback` is False if a site adapter has adjusted the probabilities, so that it can reject any name.
    """
    ranked = [item for item in scored if item.probability >= FALLBACK_THRESHOLD and not _is_excluded(item)]
    ranked.sort(key=lambda item: -item.probability)
    selected: list[ScoredCandidate] = []
    for item in ranked:
        if item.probability >= _get_threshold(item, selected) and not _is_duplicate(item, selected):
            selected.append(item)
    if use_fallback and all(item.row["like_publisher"] and _is_organization(item) for item in selected):
        persons: list[ScoredCandidate] = []
        for item in filter(_is_explicit_person, ranked):
            if not persons or (
                item.candidate.is_listed_with(persons[0].candidate) and not _is_duplicate(item, persons)
            ):
                persons.append(item)
        selected = persons or selected
    if len(selected) < 2:
        return selected
    keys = {item.candidate.key for item in selected if not _is_redundant_publisher(item, selected)}
    selected = [item for item in scored if item.candidate.key in keys]
    if all(item.candidate.visible for item in selected):
        selected.sort(key=lambda item: (item.candidate.visible[0].line.block, item.candidate.visible[0].start))
    return selected


def _get_threshold(item: ScoredCandidate, selected: list[ScoredCandidate]) -> float:
    if not selected:
        return AUTHOR_THRESHOLD
    # A single word after a comma or a divider is usually a location.
    row = item.row
    is_apposition = DIVIDER <= row["joint"] <= COMMA and row["words"] == 1 and not (row["agency"] or row["caseless"])
    if is_apposition or not any(item.candidate.is_listed_with(other.candidate) for other in selected):
        return SEPARATE_CREDIT_THRESHOLD
    return CONJUNCTION_THRESHOLD if row["joint"] == CONJUNCTION else AUTHOR_THRESHOLD


def _is_duplicate(item: ScoredCandidate, selected: list[ScoredCandidate]) -> bool:
    """Return True if `item` overlaps one of the `selected` names, or is one of them in another script."""
    candidate = item.candidate
    return any(
        candidate.overlaps_name(other) or is_transliteration(candidate.name, other.name) for other, _, _ in selected
    )


def _is_excluded(item: ScoredCandidate) -> bool:
    """Return True if the only mention of `item` is in a comment, a teaser or a tag, or is marked up as another role."""
    row = item.row
    is_in_headline = row["in_headline"] and not (row["opens_line"] or row["within_author"] or row["within_byline"])
    is_tag = row["within_topic"] and row["is_link"] and not row["profile_link"]
    is_other_markup = not row["cued"] and (is_tag or row["within_other_role"])
    is_outside = row["in_comments"] or row["in_later_teaser"] or is_in_headline
    return len(item.candidate.mentions) == 1 and bool(is_outside or is_other_markup)


def _is_explicit_person(item: ScoredCandidate) -> bool:
    """Return True if `item` is a full name that a news article declares, or that follows the label of a byline."""
    row = item.row
    is_credited = (row["in_json_ld"] and row["of_news"]) or (row["opens_line"] and row["in_prose"] <= 3)
    is_full_name = (
        row["ner_author"] > 0.9 and row["words"] > 1 and not (row["like_publisher"] or _is_organization(item))
    )
    return bool(is_credited and is_full_name and not row["under_link"] and not row["only_other_role"])


def _is_redundant_publisher(item: ScoredCandidate, selected: list[ScoredCandidate]) -> bool:
    """Return True if `item` is the publisher, and `selected` has a person or a separately credited organization."""
    return _is_publisher(item) and any(
        not _is_publisher(other) and not (_is_organization(other) and item.candidate.is_listed_with(other.candidate))
        for other in selected
    )


def _is_publisher(item: ScoredCandidate) -> bool:
    """Return True if `item` is the publisher, or a single newsroom word such as "Staff" or "Redaktion"."""
    return bool(item.row["newsroom_word"] or (item.row["is_publisher"] and _is_organization(item)))


def _is_organization(item: ScoredCandidate) -> bool:
    return get_author_kind(item.candidate, item.row) == "organization"


def score_author_candidates(document: Document, title: str | None, site_name: str | None) -> list[ScoredCandidate]:
    """Return all author candidates of `document` with their ranker probabilities."""
    candidate_rows = build_candidate_features(document, title, site_name)
    candidates = [candidate for candidate, _ in candidate_rows]
    probabilities = score_candidates(document, AUTHOR_RANKER, candidates, AUTHOR_FEATURE_NAMES)
    return [
        ScoredCandidate(candidate, row, probability)
        for (candidate, row), probability in zip(candidate_rows, probabilities, strict=True)
    ]
