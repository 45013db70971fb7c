"""Detection of error pages, interstitials and paywalls, with fixed scores."""

import pytest

from tests.extract.metadata.pages import (
    BODY,
    build_json_ld,
    build_page,
    extract_html,
)

LEAD = BODY[: BODY.index("</p>") + 4]
PAYWALLED_JSON_LD = build_json_ld('{"@type": "NewsArticle", "isAccessibleForFree": "False"}')
CONSENT = """<h1>Before you continue</h1><p>We and our partners use cookies and similar technologies to store and read
information on your device, to measure audiences and to show you advertising.</p><p>You can change your choices
at any time in your privacy settings, which are linked at the foot of every page.</p>
<button>Accept all</button><button>Reject</button>"""


def build_notice_page(heading, text, title=None):
    html = build_page(title=title or f"{heading} | Wexcombe Post", heading=f"<h1>{heading}</h1>", body=f"<p>{text}</p>")
    return html.replace("By Imke Tarrow", "")


def build_article_page(heading):
    return build_page(title=heading, heading=f"<h1>{heading}</h1>", dateline="4 March 2021")


FLAGGED_PAGES = {
    "error": [
        build_notice_page("Page not found", "Try the search box."),
        build_notice_page("Oops! That page can’t be found.", "It looks like nothing was found at this location."),
        build_notice_page("Sorry", "The page you are looking for does not exist or has been moved.", "Wexcombe Post"),
        build_notice_page("Fehler 404: Seite nicht gefunden", "Bitte versuchen Sie es später."),
        build_notice_page(
            "Well, this is awkward", "We can't seem to find the page you wanted. It may have moved, so try a search."
        ),
        build_notice_page("안내", "요청하신 기사가 존재하지 않거나 삭제되었습니다."),
        build_notice_page("Страница не найдена", "Попробуйте поиск."),
        build_notice_page("抱歉，您访问的页面不存在", "返回首页"),
        build_notice_page("Article unavailable", "This article has been removed or has expired."),
        build_notice_page("Something went wrong", "Please try again later."),
        "<title>503 Service Temporarily Unavailable</title><h1>503 Service Temporarily Unavailable</h1><hr>nginx",
        "<title>Error</title><h1>Error</h1><p>We could not load this story. Please try again later.</p>",
        "Error establishing a database connection",
    ],
    "blocked": [
        "<title>Just a moment...</title><script>x()</script><p>Enable JavaScript and cookies to continue</p>",
        "<title>Access Denied</title><h1>Access Denied</h1>You don't have permission to access this server.",
        "<title>post.example.com</title><p>Please verify you are a human to go on.</p>",
        build_notice_page("Ad blocker detected", "Please disable your ad blocker to view this site."),
        build_notice_page("Доступ запрещён", "Попробуйте позже."),
        build_notice_page("Sorry, this site is not available in your region", "We are working on it."),
    ],
    "consent": [
        CONSENT,
        build_page(heading="", body=CONSENT).replace("By Imke Tarrow", ""),
        "<h1>We value your privacy</h1><p>We use cookies. Accept to continue.</p><form><button>Accept</button></form>",
        "<title>Cookie consent</title><h1>Your privacy choices</h1><p>Please accept cookies to go on.</p>",
        "<h1>Willkommen</h1><p>Wir nutzen Cookies und Tracking für Werbung.</p><a href=/ok>Zustimmen</a>",
    ],
    "paywall": [
        build_page(
            body=LEAD + "<div><h3>Subscribe to continue reading</h3><p>Already a subscriber? Sign in.</p></div>"
        ),
        build_page(body=LEAD + '<div class="paywall">Get a subscription for £1.</div>'),
        build_page(body=LEAD, after="<div>Cet article est réservé aux abonnés.</div>"),
        build_page(body=LEAD + "<p>この記事は有料会員限定です。</p>"),
        build_page(body=LEAD + "<p>Create a free account to finish reading this story.</p>"),
        build_page(body=LEAD, after="<div>Il vous reste 80% à lire. Abonnez-vous.</div>"),
        build_page(body=LEAD + "<footer>Subscribe to continue reading.</footer>"),
        build_page(body=LEAD + "<p>Subscribe to continue reading. Our weather pages are free to read.</p>"),
        build_page(body=LEAD, head=PAYWALLED_JSON_LD),
        "<title>Subscribe</title><h1>Subscribe to continue reading</h1><p>This article is for subscribers only.</p>",
    ],
    "javascript": [
        '<title>Post</title><div id="root"></div><script src="/app.js"></script>',
        '<noscript>You need to enable JavaScript.</noscript><div id="x"></div><script src="/a.js"></script>',
        '<nav><a href="/">Home</a></nav><div id="app">Loading…</div><p>© Post</p><script>go()</script>',
        build_json_ld('{"@type": "NewsArticle"}') + '<div id="story"></div><script src="/app.js"></script>',
    ],
}
UNFLAGGED_PAGES = {
    "an article": build_page(),
    "a short article": build_page(body=LEAD),
    "an empty file": "",
    "a short page with a script": "<h1>Opening hours</h1><p>Monday to Friday</p><script src='/stats.js'></script>",
    "a page of links": "<a href=/a>First story</a> <a href=/b>Second story</a><script src='/stats.js'></script>",
    "a banner over an article": build_page(top=f"<div role=dialog>{CONSENT}</div>"),
    "a banner over a short article": build_page(top=f"<div role=dialog>{CONSENT}</div>", body=LEAD),
    "a whole locked article": build_page(head=PAYWALLED_JSON_LD, body=BODY * 6),
    "a prompt in the footer": build_page(footer="<p>Already a subscriber? Sign in.</p>"),
    "an article about a club": build_page(body=BODY + "<p>The tour is for members only, and others must register.</p>"),
    "a prompt under teasers": build_page(
        after="<ul><li><a href=/a>Ferry timetable changes again this week</a></li></ul><p>Puzzles for subscribers</p>"
    ),
    "a donation request": build_page(
        body=BODY + "<p>Our journalism is free for everyone. Already a subscriber? Sign in.</p>"
    ),
    "a short article with a byline about an error": build_page(
        title="Page not found", heading="<h1>Page not found</h1>", body=LEAD
    ),
    "a news flash": build_notice_page(
        "Bridge shut", "The bridge is shut. Something went wrong. Engineers are on site."
    ),
    "a newsletter box": build_page(body=BODY + "<div>Subscribe to our newsletter.</div>"),
    "a link to a report": build_page(
        body=BODY + '<p>Click <a href="/r">here</a> to read the full report about the members.</p>'
    ),
    "a headline with a phrase": build_article_page("Missing walker still not found"),
    "a headline with a number": build_article_page("Error closes route 404 for a day"),
    "a headline that is a phrase": build_article_page("Access denied"),
    "an article about robots": build_page(
        body=BODY + "<p>The bank noticed unusual activity on the museum's account.</p>"
    ),
    "an article about cookies": build_page(
        dateline="4 March 2021", body=LEAD.replace("crane", "cookie") * 3 + "<a href=/a>Allow</a>"
    ),
}


@pytest.mark.parametrize(("flag", "html"), [(flag, html) for flag, pages in FLAGGED_PAGES.items() for html in pages])
def test_non_content_page_is_flagged(flag, html):
    assert extract_html(html).flags == (flag,)


@pytest.mark.parametrize("html", UNFLAGGED_PAGES.values(), ids=UNFLAGGED_PAGES)
def test_content_page_is_not_flagged(html):
    assert extract_html(html).flags == ()
