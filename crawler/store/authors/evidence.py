"""Collection of the evidence that a page provides about the aliases that it credits."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, select

from _byline.crawler.store.authors.aliases import insert_lookup_keys, load_aliases, update_alias
from _byline.crawler.store.authors.facts import merge_facts
from _byline.crawler.store.authors.identity.alias import Alias, ProfileFact
from _byline.crawler.store.authors.identity.comparison import depends_on_subjects, match_aliases
from _byline.crawler.store.authors.identity.links import get_link_key, hash_text, is_external_account
from _byline.crawler.store.duplicates.origins import select_group_member_ids
from _byline.crawler.store.tables.authors import author_aliases, credits

# Each new value causes a resolution, so this bounds how often one alias is resolved.
_MAX_EVIDENCE_VALUES = 16
_MAX_SUBJECT_LENGTH = 40
# The co-authors of a scientific paper can number thousands, and include namesakes.
_MAX_PAGE_AUTHORS = 8
_MAX_GROUP_MEMBERS = 30


def collect_page_evidence(
    connection: Connection, page_row: Mapping[Any, Any], alias: Alias, page_aliases: Sequence[Alias]
) -> dict[str, list[Any]]:
    """Return the co-authors, subjects and syndicated article that `page_row` shows for `alias`."""
    if alias.agency or alias.is_site_specific:
        return {}
    subjects = (subject.casefold() for subject in (page_row["section"], *page_row["tags"]) if subject)
    co_authors = [
        other.search_key
        for other in page_aliases[:_MAX_PAGE_AUTHORS]
        if other.kind == "person"
        and not (other.agency or other.is_site_specific or other.search_key == alias.search_key)
    ]
    evidence: dict[str, list[Any]] = {
        "co_authors": co_authors,
        "subjects": [subject for subject in subjects if len(subject) <= _MAX_SUBJECT_LENGTH],
    }
    has_capacity = len(alias.evidence.get("article_aliases", ())) < _MAX_EVIDENCE_VALUES
    if has_capacity and (matches := _find_syndicated_credits(connection, page_row, alias)):
        insert_lookup_keys(connection, matches[0], [hash_text("article", str(page_row["duplicate_of"]))])
        evidence |= {"articles": [page_row["duplicate_of"]], "article_aliases": [matches[0].fingerprint]}
    return evidence


def add_evidence(
    connection: Connection, alias: Alias, values_by_name: Mapping[str, Iterable[Any]], facts: Sequence[ProfileFact]
) -> bool:
    """Add `values_by_name` and `facts` to `alias`. Return True if the alias has new evidence and needs resolution."""
    links = [get_link_key(fact["value"]) for fact in facts if fact["field"] in ("email", "same_as")]
    if alias.author_id is None and alias.url and is_external_account(alias.url, alias.site):
        links.append(get_link_key(alias.url))
    evidence: dict[str, Any] = dict(alias.evidence)
    for name, values in {**values_by_name, "links": filter(None, links)}.items():
        if merged_values := list(dict.fromkeys((*evidence.get(name, ()), *values)))[:_MAX_EVIDENCE_VALUES]:
            evidence[name] = merged_values
    merged_facts = merge_facts((*alias.facts, *facts)) if facts and not alias.is_erased else alias.facts
    changed_names = {name for name, values in evidence.items() if values != alias.evidence.get(name)}
    if changed_names or merged_facts != alias.facts:
        update_alias(connection, alias, evidence=evidence, facts=merged_facts)
    return depends_on_subjects(alias) if changed_names == {"subjects"} else bool(changed_names)


def _find_syndicated_credits(connection: Connection, page_row: Mapping[Any, Any], alias: Alias) -> list[Alias]:
    """Return the aliases with a matching name on other sites' copies of `page_row`, unless one is already evidence."""
    if page_row["duplicate_of"] is None:
        return []
    member_ids = select_group_member_ids(page_row["duplicate_of"], _MAX_GROUP_MEMBERS)
    is_credited = author_aliases.c.id.in_(select(credits.c.alias_id).where(credits.c.page_id.in_(member_ids)))
    candidates = load_aliases(connection, is_credited & (author_aliases.c.site != alias.site))
    known_fingerprints = alias.evidence.get("article_aliases", ())
    return [
        other
        for other in candidates
        if other.fingerprint not in known_fingerprints
        and (other.author_id != alias.author_id or not known_fingerprints)
        and match_aliases(alias, other)
    ]
