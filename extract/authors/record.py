"""Build the `Author` record of a selected candidate: its kind, source, profile URL and confidence."""

from typing import Literal

from _byline.extract.authors.candidates import AuthorCandidate
from _byline.extract.authors.features import FeatureRow
from _byline.extract.document import Document
from _byline.extract.metadata.declared import make_absolute_url
from _byline.extract.page import Author

# Two capital letters are usually a writer's initials.
_ACRONYM_LENGTHS = range(3, 6)


def build_author(document: Document, candidate: AuthorCandidate, row: FeatureRow, probability: float) -> Author:
    """Return the `Author` for a selected `candidate`, given its feature `row` and ranker `probability`."""
    source: Literal["json_ld", "meta", "byline", "feed"] = "byline"
    if candidate.declared and (credit := candidate.declared[0].credit):
        source = "feed" if credit.origin == "feed" else "json_ld" if credit.origin.startswith("json_ld") else "meta"
    return Author(
        name=candidate.name,
        kind=get_author_kind(candidate, row),
        url=_find_profile_url(document, candidate),
        source=source,
        confidence=round(probability, 3),
    )


def get_author_kind(candidate: AuthorCandidate, row: FeatureRow) -> Literal["person", "organization"]:
    """Classify `candidate` as "person" or "organization" from its feature `row`."""
    name, common_word_ratio = candidate.name, row["common_word_ratio"]
    is_acronym = row["upper_case"] and row["words"] == 1 and len(name) in _ACRONYM_LENGTHS and name.isalpha()
    # A personal site has its owner's name, and declares that person as its publishing organization.
    is_personal_name = (
        row["title_case"] and 2 <= row["words"] <= 3 and (row["given_name"] or not common_word_ratio)
    ) and not (row["organization_words"] or row["ner_organization"] > 0.2 or row["caseless"])
    if is_personal_name and (row["given_name"] or row["typed_person"]):
        return "person"
    # A CMS declares every account as a Person, so the declared type has less weight than the name.
    organization_score = (
        row["ner_organization"]
        + 0.8 * row["organization_words"]
        + 0.7 * (is_acronym or name.startswith("The "))
        + 0.6 * row["is_publisher"]
        + 0.5 * row["typed_organization"]
        + 0.65 * common_word_ratio * (row["words"] > 1 and not row["caseless"]) * (1 + 2 * row["like_publisher"])
        - 0.3 * row["given_name"] * (not is_acronym)
        - 0.1 * row["typed_person"]
    )
    return "organization" if organization_score > 0.5 else "person"


def _find_profile_url(document: Document, candidate: AuthorCandidate) -> str | None:
    """Return the URL that a visible mention of `candidate` links to, otherwise its declared URL, otherwise None."""
    dom = document.dom
    hrefs = [
        dom.elements[node].get("href", "")
        for mention in candidate.visible
        for node in dom.iter_ancestors(mention.node)
        # A link around a whole teaser or byline does not point to a profile.
        if dom.tags[node] == "a" and dom.run_ends[node] - dom.run_starts[node] <= 3
    ]
    hrefs += [
        mention.credit.url
        for mention in candidate.declared
        if mention.credit and mention.credit.url and len(mention.name) * 2 > len(mention.line.text)
    ]
    urls = (make_absolute_url(document, href.strip()) for href in hrefs if href.strip() and not href.startswith("#"))
    return next((url for url in urls if url and url != document.url), None)
