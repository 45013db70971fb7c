"""Robots exclusion: robots.txt (RFC 9309), robots meta tags and the X-Robots-Tag header."""

import re
import string
import time
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from cachetools import LRUCache
from protego import Protego

from _byline.crawler.policy.site_rights import TDMREP_PATH, SiteRights
from _byline.crawler.store.db.database import Database
from _byline.crawler.store.frontier.hosts import load_robots
from _byline.crawler.urls import get_origin

PRODUCT_TOKEN = "byline"
# The files in which an origin states its policy. They are neither rendered nor a reason to submit a login form.
POLICY_PATHS = ("/robots.txt", TDMREP_PATH)
# RFC 9309 allows caching for up to 24 hours (2.4), and requires parsing at least 500 KiB (2.5).
ROBOTS_TTL_SECONDS = 12 * 3600.0
MAX_ROBOTS_BYTES = 512 * 1024
# A topic crawl visits an unbounded number of hosts. Evicted entries are reloaded from the database.
_MAX_CACHED_ORIGINS = 2000
_MAX_CRAWL_DELAY_SECONDS = 86400.0
# These directives take a value after a colon, so the text before the colon is not a user agent.
_DIRECTIVES_WITH_VALUE = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
_AGENT_LINE = re.compile(r"(?i)user[ _-]?agent\s*[:\s]\s*([\w-]+|\*)?")
# Protego also accepts these misspellings of "disallow", and a missing colon.
_RULE_LINE = re.compile(r"(?i)(?:allow|di(?:ss?all?[oa]|asllo)w|crawl[ -]delay)\s*(?:[:\s]|$)")
_SIGNAL_LINE = re.compile(r"(?i)content-signals?\s*:\s*([^#]*)")
_SITEMAP_LINE = re.compile(r"(?i)site-?map")
_INVALID_BYTE = re.compile("[\udc80-\udcff]")
_NON_ASCII_ESCAPE = re.compile(r"%([89A-Fa-f][0-9A-Fa-f])")
# The products of a User-Agent: its first word, each name with a version, and the name after "compatible;".
_PRODUCT_NAME = re.compile(r"(?:^|compatible;\s*)([\w-]+)|(?<![^\s(;])([\w-]+)/")


def decode_robots_response(status: int, body: bytes) -> str | None:
    """Return the robots.txt content that a response implies, or None if the file is unreachable (disallow all)."""
    # 429 is the only 4xx status that means a temporary failure and not a missing file.
    if status >= 500 or status == 429:
        return None
    if not 200 <= status < 300:
        return ""
    if len(body) > MAX_ROBOTS_BYTES:
        # Truncate at a line break, because a partial rule has a different meaning.
        body = body[: max(body.rfind(end, 0, MAX_ROBOTS_BYTES) for end in (b"\n", b"\r")) + 1]
    # A rule in a legacy encoding matches the URL that has the same bytes.
    text = body.decode("utf-8-sig", errors="surrogateescape").replace("\0", "")
    return _INVALID_BYTE.sub(lambda match: quote(match[0], errors="surrogateescape"), text)


def parse_product_tokens(user_agent: str) -> tuple[str, ...]:
    """Return the lowercase names by which robots.txt may address `user_agent`, in order of precedence."""
    names = [first or second for first, second in _PRODUCT_NAME.findall(user_agent.strip().lower())]
    # A crawler that imitates a browser puts its own name last.
    return tuple(reversed(names) if names[:1] == ["mozilla"] else names)


def _escape_non_ascii_bytes(text: str) -> str:
    """Replace each non-ASCII byte in a rule or URL with the Latin-1 character of that value, percent-encoded.

    Protego decodes escapes as UTF-8, which would make all invalid sequences equal.
    """
    if not text.isascii():
        text = quote(text, safe=string.printable)
    return _NON_ASCII_ESCAPE.sub(lambda match: quote(chr(int(match[1], 16))), text) if "%" in text else text


def _normalize_robots_file(content: str, product_tokens: Sequence[str]) -> list[str]:
    """Return the known lines of `content`, with each user agent renamed to `PRODUCT_TOKEN`, "*" or "other".

    RFC 9309 matches whole product tokens (2.2.1) and lets no unknown line end a group (2.2.4). Protego does neither.
    """
    lines = [line.strip() for line in re.split(r"[\r\n]+", content)]
    agents = {index: (match[1] or "").lower() for index, line in enumerate(lines) if (match := _AGENT_LINE.match(line))}
    own_token = next((token for token in product_tokens if token in agents.values()), None)
    known_lines = []
    for index, line in enumerate(lines):
        if (agent := agents.get(index)) is not None:
            known_lines.append(
                f"User-agent: {PRODUCT_TOKEN if agent == own_token else '*' if agent == '*' else 'other'}"
            )
        elif _RULE_LINE.match(line):
            known_lines.append(_escape_non_ascii_bytes(line))
        elif _SITEMAP_LINE.match(line) or _SIGNAL_LINE.match(line):
            known_lines.append(line)
    return known_lines


def _find_content_signals(lines: Sequence[str]) -> list[str]:
    """Return the Content-Signal values in the normalized `lines` that address this crawler, or else all crawlers."""
    values_by_agent: dict[str, list[str]] = {PRODUCT_TOKEN: [], "*": [], "other": []}
    agents, is_group_open = {"*"}, False
    for line in lines:
        if line.startswith("User-agent: "):
            agents = (agents if is_group_open else set()) | {line.removeprefix("User-agent: ")}
            is_group_open = True
        elif not _SITEMAP_LINE.match(line):
            is_group_open = False
            if match := _SIGNAL_LINE.match(line):
                for agent in agents:
                    values_by_agent[agent].append(match[1])
    return values_by_agent[PRODUCT_TOKEN] or values_by_agent["*"]


class RobotsRules:
    """The robots.txt rules of one origin, for the first of `product_tokens` that has a group, or else for "*"."""

    def __init__(self, content: str, product_tokens: Sequence[str] = (PRODUCT_TOKEN,), tdmrep: str = "") -> None:
        lines = _normalize_robots_file(content, product_tokens)
        self._parsed = Protego.parse("\n".join(line for line in lines if not _SIGNAL_LINE.match(line)))
        self.site_rights = SiteRights(_find_content_signals(lines), tdmrep)
        self.crawl_delay = min(self._parsed.crawl_delay(PRODUCT_TOKEN) or 0.0, _MAX_CRAWL_DELAY_SECONDS)
        self.sitemaps = tuple(self._parsed.sitemaps)

    def can_fetch(self, url: str) -> bool:
        return self._parsed.can_fetch(_escape_non_ascii_bytes(url), PRODUCT_TOKEN)


class RobotsCache:
    """An in-memory cache of robots.txt rules, backed by the database that all workers share.

    With `refresh`, files fetched before this run are ignored. Without `obey`, every URL is allowed.
    """

    def __init__(
        self, database: Database, *, obey: bool, refresh: bool, product_tokens: Sequence[str] = (PRODUCT_TOKEN,)
    ) -> None:
        self.product_tokens = product_tokens
        self._database = database
        self._allow_all_rules = None if obey else RobotsRules("")
        self._min_fetched_at = time.time() if refresh else 0.0
        # The rules and their expiry time. Expired entries stay, for `get_cached_rules`.
        self._entries: LRUCache[str, tuple[RobotsRules, float]] = LRUCache(_MAX_CACHED_ORIGINS)

    def get_rules(self, url: str) -> RobotsRules | None:
        """Return the unexpired rules for `url`, or None if its robots.txt must be fetched first."""
        if self._allow_all_rules:
            return self._allow_all_rules
        origin, now = get_origin(url), time.time()
        rules, expires_at = self._entries.get(origin, (None, 0.0))
        if now < expires_at:
            return rules
        with self._database.begin_read() as connection:
            stored = load_robots(connection, origin)
        if stored is None or stored.age_seconds >= min(ROBOTS_TTL_SECONDS, now - self._min_fetched_at):
            return None
        return self.add_rules(origin, *stored)

    def get_cached_rules(self, url: str) -> RobotsRules | None:
        """Return the in-memory rules for `url`, even if they have expired, or None."""
        entry = self._entries.get(get_origin(url))
        return entry[0] if entry else None

    def add_rules(self, origin: str, content: str, age_seconds: float = 0.0, tdmrep: str | None = None) -> RobotsRules:
        """Parse the `content` of a file fetched `age_seconds` ago, cache it for `origin` and return its rules."""
        rules = RobotsRules(content, self.product_tokens, tdmrep or "")
        self._entries[origin] = (rules, time.time() + ROBOTS_TTL_SECONDS - age_seconds)
        return rules


def parse_robots_directives(values: Iterable[str], product_tokens: Sequence[str] = ()) -> set[str]:
    """Return the directives that apply to this crawler in `values`, the robots meta tags and X-Robots-Tag headers."""
    directives: set[str] = set()
    for value in values:
        applies = True
        for part in re.split("[,;]", value.lower()):
            name, colon, remainder = (token.strip() for token in part.partition(":"))
            if name in _DIRECTIVES_WITH_VALUE:
                continue
            if colon and re.fullmatch(r"[a-z*][\w-]*", name):
                applies, part = name in (PRODUCT_TOKEN, "*", "robots", *product_tokens), remainder
            if applies and ":" not in part:
                directives.update(part.split())
    return directives | {"noindex", "nofollow"} if "none" in directives else directives
