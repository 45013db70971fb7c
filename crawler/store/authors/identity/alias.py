"""The unit of resolution: one spelling on one site with one profile, and the evidence collected about it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TypedDict

from _byline.crawler.store.authors.identity.links import hash_text, make_link_key
from _byline.crawler.store.authors.identity.name_parser import ParsedName, parse_name
from _byline.crawler.store.authors.identity.name_scope import find_agency, is_generic_name, is_site_specific

# Letters that romanizations interchange at the start of a name.
_INITIAL_CLASSES = str.maketrans("eiouyjcqhgzxwf", "aaaaaakkkkssvp")


class ProfileFact(TypedDict):
    """One statement of a publisher about an author."""

    # "job_title", "email", "same_as" or "bio".
    field: str
    value: str
    # "json_ld", "author_box" or "profile_page".
    source: str
    # The page that showed the value, and the day on which it was last fetched with it.
    url: str
    date: str


class Evidence(TypedDict, total=False):
    """The identifying features of an alias. Each list has a bounded length."""

    # Values of `get_link_key`.
    links: list[str]
    # Ids of the duplicate groups in which another site credits a matching name.
    articles: list[int]
    # Fingerprints of the aliases that have those credits.
    article_aliases: list[int]
    # Values of `get_search_key`.
    co_authors: list[str]
    subjects: list[str]


@dataclass(kw_only=True, eq=False)
class Alias:
    """A row of `author_aliases`."""

    id: int
    fingerprint: int
    site: str
    name: str
    name_key: str
    search_key: str
    kind: str
    url: str | None
    profile_key: str
    credit_count: int
    author_id: int | None
    pinned_author_id: int | None
    former_author_id: int | None
    is_erased: bool
    evidence: Evidence = field(default_factory=Evidence)
    facts: list[ProfileFact] = field(default_factory=list)

    @cached_property
    def parsed_name(self) -> ParsedName:
        return parse_name(self.name)

    @cached_property
    def agency(self) -> str | None:
        return find_agency(self.name, self.kind)

    @cached_property
    def is_generic(self) -> bool:
        return is_generic_name(self.name)

    @cached_property
    def is_site_specific(self) -> bool:
        return is_site_specific(self.name)

    @cached_property
    def profile_identifier(self) -> str:
        """The profile in the form of a link key, so that it equals another site's link to it, or ""."""
        return self.profile_key and make_link_key(self.profile_key)

    def get_identifiers(self) -> list[str]:
        """Return the keys of the profile and the links, which normally belong to one person."""
        return [*filter(None, [self.profile_identifier]), *self.evidence.get("links", ())]

    def get_lookup_keys(self) -> set[int]:
        """Return hashes of which this alias shares at least one with each alias that it can be joined to."""
        if self.agency:
            return {hash_text("agency", self.agency), hash_text("agency", self.agency, self.name_key)}
        tokens = self.parsed_name.tokens
        keys = {hash_text("spelling", self.site, self.search_key)}
        if len(tokens) > 1:
            keys |= {
                hash_text("word", self.site, word.consonants, other.romanized[:1].translate(_INITIAL_CLASSES))
                for word, other in ((tokens[0], tokens[1]), (tokens[0], tokens[-1]), (tokens[-1], tokens[0]))
                if not word.is_initial
            }
        elif tokens:
            keys.add(hash_text("word", self.site, tokens[0].phonetic))
        if not self.is_site_specific:
            keys.add(hash_text("name", *sorted((tokens[0].consonants, tokens[-1].consonants))))
            keys.add(hash_text("spelling", self.search_key))
        keys.update(hash_text("identifier", identifier) for identifier in self.get_identifiers())
        keys.update(hash_text("article", str(group_id)) for group_id in self.evidence.get("articles", ()))
        return keys


def get_display_rank(alias: Alias) -> tuple[int, ...]:
    """Return a sort key whose maximum among an author's aliases is the one that names the author."""
    name = alias.name
    if alias.agency:
        return (
            alias.credit_count > 0,
            2 + (name == alias.agency),
            not alias.is_generic,
            True,
            alias.credit_count,
            True,
            -alias.id,
        )
    return (
        alias.credit_count > 0,
        min(alias.parsed_name.word_count, 2),
        not (name.isupper() or name.islower()),
        "," not in name,
        alias.credit_count,
        alias.parsed_name.script == "LATIN" and not name.isascii(),
        -alias.id,
    )
