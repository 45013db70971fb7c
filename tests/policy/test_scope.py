from datetime import UTC, datetime

import pytest

from _byline.crawler.discovery.candidate import LinkCandidate
from _byline.crawler.policy.scope import CrawlScope, ScopeError

SITE = "https://example.org"


def make_date(year, month=1, day=1):
    return datetime(year, month, day, tzinfo=UTC)


@pytest.mark.parametrize(
    ("url", "reason"),
    [
        ("https://sport.example.org/a", None),
        ("https://example.org.evil.test/a", "off site"),
        (f"{SITE}/report.PDF?download=1", "not a page"),
        (f"{SITE}/wiki/Node.js", None),
        (f"{SITE}/account/sign_out", "logout link"),
        (f"{SITE}/wp-login.php?action=logout", "logout link"),
        (f"{SITE}/how-to-log-out-of-everything", None),
        (f"{SITE}/logout-buttons-considered-harmful", None),
    ],
)
def test_scope_applies_default_rules(url, reason):
    assert CrawlScope([f"{SITE}/"]).get_rejection_reason(LinkCandidate(url), 9) == reason


def test_scope_detects_logout_link_by_text():
    assert (
        CrawlScope([f"{SITE}/"]).get_rejection_reason(LinkCandidate(f"{SITE}/bye", text="Sign out (ada)"), 1)
        == "logout link"
    )


@pytest.mark.parametrize("pattern", ["/sport/", "*/Sport/*", "/sport/*-é", r"^/sport/\d+", "/(sport|tv)/", "a?id="])
def test_scope_accepts_substring_glob_and_regex_patterns(pattern):
    inside, outside = LinkCandidate(f"{SITE}/sport/12-%C3%A9a?id=1"), LinkCandidate(f"{SITE}/transport/12")
    including, excluding = CrawlScope([f"{SITE}/"], include=[pattern]), CrawlScope([f"{SITE}/"], exclude=[pattern])
    assert [including.get_rejection_reason(link, 1) for link in (inside, outside)] == [None, "not included"]
    assert [excluding.get_rejection_reason(link, 1) for link in (inside, outside)] == ["excluded", None]
    assert including.get_rejection_reason(outside._replace(role="sitemap"), 1) is None


def test_scope_error_names_invalid_pattern():
    with pytest.raises(ScopeError, match=r"'\(sport'"):
        CrawlScope([], exclude=["(sport"])


@pytest.mark.parametrize(
    ("path", "fields", "reason"),
    [
        ("/a", {}, None),
        ("/2026/03/09/a", {}, "before since"),
        ("/2026/03/10/a", {}, None),
        ("/2026/03/a", {}, None),
        ("/2026-05-01-a", {}, "after until"),
        ("/story/20190304123", {}, None),
        ("/a", {"date": make_date(2020)}, "before since"),
        ("/2026/03/20/a", {"date": make_date(2027)}, None),
        ("/sitemap", {"date": make_date(2027), "role": "sitemap"}, None),
        ("/sitemap", {"date": make_date(2020), "role": "sitemap"}, "before since"),
    ],
)
def test_scope_filters_by_date_range(path, fields, reason):
    scope = CrawlScope([f"{SITE}/"], since=make_date(2026, 3, 10), until=make_date(2026, 4))
    assert scope.get_rejection_reason(LinkCandidate(SITE + path, **fields), 1) == reason


def test_scope_rejects_url_beyond_max_depth():
    scope = CrawlScope([f"{SITE}/"], max_depth=1)
    assert [scope.get_rejection_reason(LinkCandidate(f"{SITE}/a"), depth) for depth in (1, 2)] == [None, "too deep"]


def test_scope_prioritizes_urls_under_seed_path():
    scope = CrawlScope([f"{SITE}/science"])
    inside = scope.get_priority(LinkCandidate("https://www.example.org/science/tag/a", 0.1))
    assert inside > scope.get_priority(LinkCandidate(f"{SITE}/science-fiction/a", 0.9))
