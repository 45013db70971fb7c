"""Parsing of page filter options from the command line and the console."""

from typing import TYPE_CHECKING, Any

from _byline.crawler.errors import CrawlerError
from _byline.extract.page import KINDS, OPT_OUTS

if TYPE_CHECKING:
    from _byline.crawler.store.pages.filters import PageFilter


def parse_sites(values: list[str] | None) -> tuple[str, ...]:
    """Return the sites of the domains, hosts or URLs in `values`. A plain word, such as `local`, is kept."""
    if not values:
        return ()
    from _byline.crawler.urls import parse_user_site

    return tuple(dict.fromkeys(parse_user_site(value) or value for value in split_option_values(values)))


def build_page_filter(
    *,
    site: list[str] | None = None,
    since: str | None = None,
    until: str | None = None,
    language: list[str] | None = None,
    kind: list[str] | None = None,
    license: list[str] | None = None,
    exclude_opt_out: list[str] | None = None,
    changed_since: str | None = None,
    **other_fields: Any,
) -> PageFilter:
    """Validate and normalize the options and return a PageFilter. `other_fields` are passed through unchanged."""
    from _byline.crawler.dates import parse_date_bound, parse_datetime
    from _byline.crawler.store.pages.filters import PageFilter
    from _byline.crawler.store.search.query import parse_language_code

    kinds = split_option_values(kind)
    for value in kinds:
        if value not in KINDS:
            raise CrawlerError(f"Unknown kind {value!r}: expected one of {', '.join(KINDS)}.")
    languages = tuple(map(parse_language_code, split_option_values(language)))
    if since is not None and until is not None and parse_datetime(since) >= parse_datetime(until, end=True):
        raise CrawlerError(f"The since date, {since}, is after the until date, {until}.")
    if query := other_fields.get("query"):
        from _byline.crawler.store.search.query_parser import parse_query

        # Report a malformed query before any output is written.
        parse_query(query)
    changed_since_datetime = None if changed_since is None else parse_datetime(changed_since)
    return PageFilter(
        sites=parse_sites(site),
        since=None if since is None else parse_date_bound(since),
        until=None if until is None else parse_date_bound(until, end=True),
        languages=languages,
        kinds=kinds,
        licenses=tuple(map(_parse_license, split_option_values(license))),
        excluded_opt_outs=_parse_opt_outs(exclude_opt_out),
        changed_since=changed_since_datetime,
        **other_fields,
    )


def _parse_license(value: str) -> str:
    """Return the substring of the licence URLs that `value` selects."""
    if value.startswith("cc-by"):
        return f"creativecommons.org/licenses/{value.removeprefix('cc-')}/"
    return {"any": "", "cc0": "creativecommons.org/publicdomain/zero/"}.get(
        value, value.split("://", 1)[-1].rstrip("/")
    )


def _parse_opt_outs(values: list[str] | None) -> tuple[str, ...]:
    names = split_option_values(values)
    for name in names:
        if name not in (*OPT_OUTS, "any"):
            raise CrawlerError(f"Unknown opt-out {name!r}: expected any, or one of {', '.join(OPT_OUTS)}.")
    return OPT_OUTS if "any" in names else names


def split_option_values(values: list[str] | None) -> tuple[str, ...]:
    """Split the `values` of a repeatable option at commas and spaces. Return them lowercased and deduplicated."""
    return tuple(dict.fromkeys(" ".join(values or ()).lower().replace(",", " ").split()))
