"""Tests for robots.txt rules, their cache, and robots directives."""

from datetime import UTC, datetime
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from _byline.crawler.policy import robots
from _byline.crawler.policy.robots import (
    RobotsCache,
    RobotsRules,
    decode_robots_response,
    parse_product_tokens,
    parse_robots_directives,
)
from _byline.crawler.store.frontier.hosts import save_robots


@pytest.mark.parametrize(
    ("status", "expected"), [(200, "x"), (404, ""), (401, ""), (302, ""), (429, None), (500, None), (503, None)]
)
def test_robots_content_depends_on_status(status, expected):
    assert decode_robots_response(status, b"\xef\xbb\xbfx") == expected


def test_long_robots_txt_is_truncated_at_line_boundary():
    text = decode_robots_response(200, b"User-agent: *\r\n" + b"Disallow: /private-area\r\n" * 30_000)
    assert len(text) >= 500 * 1024
    assert RobotsRules(text).can_fetch("http://a.example/p")
    assert not RobotsRules(text).can_fetch("http://a.example/private-area")


def test_robots_rules_use_own_group_and_longest_match():
    rules = RobotsRules("User-agent: *\nDisallow: /\n\nUser-Agent: ByLine\nDisallow: /a\nAllow: /a/b\nCrawl-delay: 2.5")
    assert [rules.can_fetch(f"http://a.example{path}") for path in ("/", "/a/x", "/a/b")] == [True, False, True]
    assert rules.crawl_delay == 2.5


@pytest.mark.parametrize(
    ("agent", "is_own_group"), [("byline/0.1.0 # them", True), ("BYLINE", True), ("by", False), ("byline-pro", False)]
)
@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
def test_robots_group_matches_whole_product_token(agent, is_own_group, line_ending):
    rules = RobotsRules(
        line_ending.join(["User-agent: *", "Disallow: /all", "", f"User-agent: {agent}", "Disallow: /own"])
    )
    assert (rules.can_fetch("http://a.example/all"), rules.can_fetch("http://a.example/own")) == (
        is_own_group,
        not is_own_group,
    )


def test_robots_cache_shares_entry_until_expiry(sqlite_database):
    database = sqlite_database
    database.run_transaction(
        lambda connection: save_robots(connection, "http://a.example", "User-agent: *\nDisallow: /")
    )
    assert (
        not RobotsCache(database, obey=True, refresh=False)
        .get_rules("http://a.example/")
        .can_fetch("http://a.example/")
    )
    assert RobotsCache(database, obey=True, refresh=False).get_rules("https://a.example/") is None
    assert RobotsCache(database, obey=True, refresh=True).get_rules("http://a.example/") is None
    cache = RobotsCache(database, obey=True, refresh=False)
    cache.add_rules("http://a.example", "", age_seconds=robots.ROBOTS_TTL_SECONDS)
    database.clock = lambda: datetime(2100, 1, 1, tzinfo=UTC)
    assert cache.get_rules("http://a.example/") is None


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["NoIndex, NOFOLLOW"], {"noindex", "nofollow"}),
        (["noindex nofollow"], {"noindex", "nofollow"}),
        (["none"], {"none", "noindex", "nofollow"}),
        (["googlebot: noindex, nofollow", "noarchive"], {"noarchive"}),
        (["otherbot: noindex, byline: nofollow"], {"nofollow"}),
        (["max-image-preview:none, noarchive"], {"noarchive"}),
        (["max-image-preview: none"], set()),
    ],
)
def test_robots_directives_apply_to_own_agent_only(values, expected):
    assert parse_robots_directives(values) == expected


@pytest.mark.parametrize("line", ["Noindex: /x", "Clean-param: ref", "Sitemap: /map.xml", "Allowed: all", "text"])
def test_unknown_line_does_not_split_group(line):
    rules = RobotsRules(f"User-agent: byline\n{line}\nUser-agent: other\nDisallow: /a")
    assert not rules.can_fetch("http://a.example/a")


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.integers(0x80, 0xFF), min_size=2, max_size=3).map(bytes), st.integers(1, 127), st.booleans())
def test_rule_matches_only_its_own_bytes(path, mask, is_escaped):
    rule = quote(path).lower().encode() if is_escaped else path
    rules = RobotsRules(decode_robots_response(200, b"User-agent: *\nDisallow: /" + rule + b"\n"))
    assert not rules.can_fetch(f"http://a.example/{quote(path)}/1")
    assert rules.can_fetch(f"http://a.example/{quote(bytes([path[0] ^ mask]) + path[1:])}/1")


@pytest.mark.parametrize(
    ("user_agent", "expected"),
    [
        ("byline/0.1.0 (+https://deskbot.example/deskbot/1)", "/byline"),
        ("DeskBot/2.0 (+desk@example.org)", "/desk"),
        ("deskbot", "/desk"),
        ("Mozilla/5.0 (compatible; DeskBot; +http://example.org/bot)", "/desk"),
        ("Mozilla/5.0 (X11) AppleWebKit/537.36 DeskBot/1.0", "/desk"),
        ("Unlisted/1.0", "/all"),
    ],
)
def test_custom_user_agent_obeys_its_own_group(user_agent, expected):
    groups = {"*": "/all", "byline": "/byline", "DeskBot": "/desk"}
    content = "".join(f"User-agent: {agent}\nDisallow: {path}\n" for agent, path in groups.items())
    rules = RobotsRules(content, parse_product_tokens(user_agent))
    assert [path for path in groups.values() if not rules.can_fetch(f"http://a.example{path}")] == [expected]
