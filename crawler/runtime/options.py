"""Validated spider arguments."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from _byline.crawler.dates import parse_datetime
from _byline.crawler.discovery.seeds import read_seeds
from _byline.crawler.errors import CrawlerError
from _byline.crawler.policy.scope import CrawlScope

DEFAULT_LIMIT = 1000
_CRAWL_ARGUMENTS = ("seeds", "limit", "since", "until", "include", "exclude", "depth")
_RECRAWL_ARGUMENTS = ("recrawl", "watch", "backfill")
_BOOLEAN_BY_TEXT = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


@dataclass(frozen=True, slots=True, kw_only=True)
class CrawlOptions:
    """The options of one run."""

    # Workers that were started together have the same `run_id`, and therefore share `limit`.
    run_id: str
    seeds: Sequence[str] = ()
    limit: int = DEFAULT_LIMIT
    # The date, depth and pattern filters in JSON form, as they are stored with each site.
    filters: dict[str, Any] | None = None
    # The path of the topic file.
    topic_path: str | None = None
    # None in a crawl from seeds.
    recrawl: Literal["due", "all"] | None = None
    watch: bool = False
    backfill: bool = False

    @property
    def forced_run_id(self) -> str | None:
        """`run_id` if the user requested a visit of every page, which counts towards confirming a response."""
        return self.run_id if self.recrawl == "all" else None


def parse_crawl_options(arguments: Mapping[str, Any], *, accepts_topic: bool) -> CrawlOptions:
    """Return the options for the spider's `arguments`. Raise CrawlerError if one is unknown or invalid."""
    run_id = arguments.get("_run_id") or uuid.uuid4().hex
    # Scrapyd and `run_crawl` add arguments of their own, which start with an underscore.
    arguments = {name: value for name, value in arguments.items() if not name.startswith("_")}
    allowed_names = _RECRAWL_ARGUMENTS if "recrawl" in arguments else _CRAWL_ARGUMENTS + ("topic",) * accepts_topic
    if unknown_names := sorted(arguments.keys() - allowed_names):
        raise CrawlerError(f"Unknown argument {unknown_names[0]!r}: expected one of {', '.join(allowed_names)}.")
    if "recrawl" in arguments:
        if arguments["recrawl"] not in ("due", "all"):
            raise CrawlerError(f"recrawl must be due or all, not {arguments['recrawl']!r}.")
        return CrawlOptions(
            run_id=run_id,
            recrawl=arguments["recrawl"],
            watch=_parse_boolean(arguments, "watch"),
            backfill=_parse_boolean(arguments, "backfill"),
        )
    if not (seeds := arguments.get("seeds")):
        raise CrawlerError("No seeds were given. Pass a file of URLs, or one URL: -a seeds=seeds.txt")
    options = CrawlOptions(
        run_id=run_id,
        seeds=read_seeds(seeds) if isinstance(seeds, str) else seeds,
        limit=_parse_integer(arguments, "limit", minimum=1) or DEFAULT_LIMIT,
        filters=_parse_filters(arguments) or None,
        topic_path=arguments.get("topic"),
    )
    # Building the scope validates the patterns.
    build_scope(options.seeds, options.filters)
    return options


def build_scope(seeds: Sequence[str], filters: Mapping[str, Any] | None, *, any_site: bool = False) -> CrawlScope:
    """Return the scope for `seeds` and `filters`, which has the form of `CrawlOptions.filters`."""
    scope_options = dict(filters or {})
    for name in scope_options.keys() & {"since", "until"}:
        scope_options[name] = datetime.fromisoformat(scope_options[name])
    return CrawlScope(seeds, any_site=any_site, **scope_options)


def _parse_filters(arguments: Mapping[str, Any]) -> dict[str, Any]:
    since = parse_datetime(arguments["since"]) if arguments.get("since") else None
    until = parse_datetime(arguments["until"], end=True) if arguments.get("until") else None
    if since and until and since >= until:
        raise CrawlerError(f"since ({arguments['since']}) is later than until ({arguments['until']}).")
    filters = {
        "since": since and since.isoformat(),
        "until": until and until.isoformat(),
        "include": _split_patterns(arguments.get("include")),
        "exclude": _split_patterns(arguments.get("exclude")),
        "max_depth": _parse_integer(arguments, "depth", minimum=0),
    }
    return {name: value for name, value in filters.items() if value not in (None, [])}


def _split_patterns(value: str | Sequence[str] | None) -> list[str]:
    # Scrapy keeps only the last `-a` of each name, so patterns are separated by spaces, which no URL contains.
    return value.split() if isinstance(value, str) else list(value or ())


def _parse_integer(arguments: Mapping[str, Any], name: str, *, minimum: int) -> int | None:
    if arguments.get(name) is None:
        return None
    text = str(arguments[name]).strip()
    if not (text.isdecimal() and len(text) < 16 and int(text) >= minimum):
        raise CrawlerError(f"{name} must be an integer, {minimum} or more, not {text!r}.")
    return int(text)


def _parse_boolean(arguments: Mapping[str, Any], name: str) -> bool:
    text = str(arguments.get(name, False)).strip().lower()
    if text not in _BOOLEAN_BY_TEXT:
        raise CrawlerError(f"{name} must be true or false, not {text!r}.")
    return _BOOLEAN_BY_TEXT[text]
