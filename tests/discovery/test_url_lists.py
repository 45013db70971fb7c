import gzip
import json
from datetime import UTC, datetime
from xml.sax.saxutils import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from _byline.crawler.discovery import sitemaps, xml_parsing
from _byline.crawler.discovery.candidate import DiscoveryError
from _byline.crawler.discovery.feeds import parse_feed
from _byline.crawler.discovery.sitemaps import list_site_sitemaps, parse_sitemap
from _byline.crawler.discovery.sniff import sniff_content
from _byline.crawler.errors import CrawlerError
from _byline.crawler.protocol.truncation import TruncatedBodyError
from _byline.extract.options import Hints

URL = "https://example.org/list"
ARTICLE_URL = "https://example.org/a?copy=1&id=2"
PUBLISHED = "2026-03-04T09:00:00+01:00"
FEEDS = {
    "rss": f"""<?xml version="1.0"?><!-- <html> --><rss><channel><link>https://example.org/</link><item>
        <title><![CDATA[<b>Brücke</b> &amp; Co]]></title><link> {ARTICLE_URL} </link>
        <author>a@example.org (Ada Moss)</author>
        <pubDate>Wed, 04 Mar 2026 09:00:00 +0100</pubDate></item></channel></rss>""",
    "rdf": f"""<rdf:RDF xmlns:rdf="r" xmlns="http://purl.org/rss/1.0/"><item><title>Br&uuml;cke & Co</title>
        <guid>{ARTICLE_URL}</guid><dc:creator>Ada Moss</dc:creator><dc:date>{PUBLISHED}</dc:date></item></rdf:RDF>""",
    "atom": f"""\n<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/x/"><author><name>Ada Moss</name></author>
        <entry><title type="html">Brücke &amp;amp; Co</title><link rel="enclosure" href="a.mp3"/>
        <link href="../a?copy=1&amp;id=2&amp;utm_source=feed"/><published>{PUBLISHED}</published></entry></feed>""",
    "json": json.dumps(
        {
            "items": [
                7,
                {
                    "url": ARTICLE_URL,
                    "title": "Brücke & Co\0",
                    "date_published": PUBLISHED,
                    "author": {"name": "Ada Moss"},
                },
            ],
            "version": "https://jsonfeed.org/version/1",
        }
    ),
}
SITEMAP = f"""<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:n="news" xmlns:i="image">
    <url><i:image><i:loc>https://example.org/a.jpg</i:loc></i:image><loc>{ARTICLE_URL}</loc><lastmod>2026-05-06</lastmod>
    <n:news><n:publication_date>{PUBLISHED}</n:publication_date><n:title>Brücke</n:title></n:news></url>
    <url><loc>https://example.org/b</loc><lastmod>soon</lastmod></url><url><loc>mailto:a</loc></url></urlset>"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", FEEDS)
def test_parse_feed_returns_same_entry_for_every_format(name, encoding):
    body = FEEDS[name].encode(encoding)
    assert sniff_content(body, "text/html") == "feed"
    [entry] = parse_feed(body, URL, "text/html")
    assert (entry.url, entry.date) == (ARTICLE_URL, datetime(2026, 3, 4, 8, tzinfo=UTC))
    assert entry.hints == Hints(title="Brücke & Co", authors=("Ada Moss",), published=PUBLISHED)


def test_parse_feed_uses_declared_encoding():
    body = '<?xml version="1.0" encoding="windows-1251"?><rss><item><title>Мост</title><link>/a</link></item></rss>'
    assert parse_feed(body.encode("cp1251"), URL, "text/xml")[0].hints.title == "Мост"


@pytest.mark.parametrize("encode_body", [bytes, gzip.compress])
def test_parse_sitemap_reads_news_extension(encode_body):
    body = encode_body(SITEMAP.encode())
    assert sniff_content(body, "application/octet-stream") == "sitemap"
    news_entry, other = parse_sitemap(body, URL)
    assert news_entry.hints == Hints(title="Brücke", published=PUBLISHED, modified="2026-05-06")
    assert (news_entry.url, news_entry.date.month, news_entry.modified.month) == (ARTICLE_URL, 3, 5)
    assert (other.url, other.date) == ("https://example.org/b", None)


def test_sitemap_index_excludes_itself_and_orders_news_and_ends_first():
    names = ["list", "1", "2", "news", "3", "4"]
    body = "".join(f"<sitemap><loc>https://example.org/{name}</loc></sitemap>" for name in names)
    candidates = parse_sitemap(f"<sitemapindex>{body}</sitemapindex>".encode(), URL)
    assert [entry.url.rpartition("/")[2] for entry in candidates] == ["news", "1", "4", "2", "3"]
    assert {entry.role for entry in candidates} == {"sitemap"}


def test_default_sitemap_url_is_used_only_when_none_is_declared():
    assert [entry.url for entry in list_site_sitemaps(URL, [])] == ["https://example.org/sitemap.xml"]
    assert [entry.url for entry in list_site_sitemaps(URL, ["/map"])] == ["https://example.org/map"]


def test_parse_feed_does_not_expand_entities(tmp_path):
    (tmp_path / "secret").write_text("s3cret")
    doctype = f'<!DOCTYPE rss [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;"><!ENTITY c SYSTEM "{tmp_path}/secret">]>'
    body = f"{doctype}<rss><item><title>&b; &c;</title><link>/a</link></item></rss>".encode()
    assert sniff_content(body) == "feed"
    assert parse_feed(body, URL)[0].hints.title == "&b; &c;"


def test_parsers_reject_document_over_limit(monkeypatch):
    monkeypatch.setattr(sitemaps, "MAX_SITEMAP_BYTES", 10_000)
    with pytest.raises(CrawlerError, match="larger than 10,000"):
        parse_sitemap(gzip.compress(b"<urlset>" + b" " * 1_000_000), URL)
    with pytest.raises(TruncatedBodyError):
        parse_sitemap(gzip.compress(SITEMAP.encode())[:-20], URL)
    with pytest.raises(DiscoveryError, match="too many XML elements"):
        parse_feed(b"<rss>" + b"<a/>" * 200_000, URL)
    monkeypatch.setattr(xml_parsing, "MAX_ENTRIES", 2)
    with pytest.raises(DiscoveryError, match="more than 2 entries"):
        parse_sitemap(SITEMAP.encode(), URL)


@pytest.mark.parametrize(
    ("body", "content_type", "expected"),
    [
        (b"<!DOCTYPE html><p>About <rss> feeds", "text/plain", "page"),
        (b'<?xml version="1.0"?><html xmlns="x">', "application/xml", "page"),
        (b"<p>Hello</p>", None, "page"),
        (b"", "text/html", "page"),
        (b"https://example.org/a\r\nhttps://example.org/b", "text/plain", "sitemap"),
        (b"Plain words", "text/plain", "other"),
        (b'{"html": "<p>a</p>"}', "application/json", "other"),
        (b"%PDF-1.7", "text/html", "other"),
        (b"\0\0\0\x18ftypmp42", "text/html", "other"),
        (b"<svg><a href='/'></a></svg>", "image/svg+xml", "other"),
        (gzip.compress(b"\0" * 100_000), "application/gzip", "other"),
    ],
)
def test_sniff_content_prefers_body_to_content_type(body, content_type, expected):
    assert sniff_content(body, content_type) == expected


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.sampled_from([*FEEDS.values(), SITEMAP]), st.integers(0, 400), st.integers(0, 30), st.binary(max_size=6))
def test_corrupt_document_returns_entries_or_raises_crawler_error(text, start, length, junk):
    body = text.encode()[:start] + junk + text.encode()[start + length :]
    sniff_content(body)
    for parse_document in (parse_feed, parse_sitemap):
        try:
            assert all(entry.url.startswith("http") for entry in parse_document(body, URL))
        except CrawlerError as error:
            assert str(error).startswith(("not valid", "invalid JSON Feed", "invalid gzip", "response truncated"))


def make_rss(*items):
    entries = (f"<item>{item}<link>/{index}?a=1&amp;b=2</link></item>" for index, item in enumerate(items))
    return f"<rss><channel>{''.join(entries)}</channel></rss>"


def get_entry_urls(count):
    return [f"https://example.org/{index}?a=1&b=2" for index in range(count)]


@pytest.mark.parametrize(
    ("markup", "title"),
    [
        ("<title>Inflation < 2%</title>", "Inflation < 2%"),
        ("<title>a <b and x<3 ]]></title>", "a <b and x<3 ]]>"),
        ("<title>One <br>line</title><description><p>a<img src=a.png alt='<'></div></description>", "One line"),
        ("<title>Unclosed", "Unclosed"),
        ("<Title>Case&#0;&#xFFFF;</TITLE>", "Case\ufffd"),
        ('<title a="1" a="2"><![CDATA[<3]]></title><!-- a -- b -->', "<3"),
        ("<title>Nested</title><x:list><x:item>1</x:item></x:list>", "Nested"),
        ("<x:a/>" * 150 + "<title>1 < 2</title>", "1 < 2"),
    ],
    ids=range(8),
)
def test_parse_feed_reads_all_entries_of_malformed_feed(markup, title):
    entries = parse_feed(make_rss("", markup, "").encode(), URL)
    assert [entry.url for entry in entries] == get_entry_urls(3)
    assert entries[1].hints.title == title


@pytest.mark.parametrize(
    "text",
    [
        '<!-- cached --><?xml version="1.0"?>' + make_rss("", "", ""),
        make_rss("", "", "") + "<br>Warning: slow query",
        make_rss("", "", "").replace("</item>", "", 1),
        make_rss("", "", "").replace("</item>", ""),
        make_rss("", "", "").removesuffix("</rss>"),
        make_rss("", "", "")
        .replace("<rss>", '<rdf:RDF xmlns="http://my.netscape.com/rdf/simple/0.9/">')
        .replace("</rss>", "</rdf:RDF>"),
    ],
    ids=["comment", "trailer", "one unclosed item", "unclosed items", "no root end tag", "RSS 0.90"],
)
def test_parse_feed_accepts_document_variants(text):
    assert sniff_content(text.encode()) == "feed"
    assert [entry.url for entry in parse_feed(text.encode(), URL)] == get_entry_urls(3)


def test_undeclared_prefix_is_accepted_in_document_of_several_chunks():
    entries = parse_feed(make_rss(*["<dc:creator>Ada Moss</dc:creator>"] * 2000).encode(), URL)
    assert [entry.url for entry in entries] == get_entry_urls(2000)


def test_parse_feed_reports_entry_without_start_tag():
    with pytest.raises(DiscoveryError, match="has no start tag"):
        parse_feed(make_rss("", "").replace("<item>", "<item broken>", 1).encode(), URL)


def test_atom_author_comes_from_entry_then_source_then_feed():
    author = "<author><name>{}</name></author>".format
    source = f"<source>{author('Source')}</source>"
    entries = "".join(
        f'<entry><link href="/{index}"/>{markup}</entry>'
        for index, markup in enumerate([source + author("Own"), source, ""])
    )
    candidates = parse_feed(f"<feed>{entries}{author('Feed')}</feed>".encode(), URL)
    assert [candidate.hints.authors for candidate in candidates] == [("Own",), ("Source",), ("Feed",)]


@pytest.mark.parametrize("declarations", ["", ' xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:x="x"'])
@pytest.mark.parametrize(
    "extension", ["<x:url>/x</x:url>", "<x:loc>/x</x:loc>", "<x:a><url><loc>/x</loc></url></x:a>", "<x:a>1 < 2</x:a>"]
)
def test_sitemap_extension_does_not_affect_location(declarations, extension):
    entries = f"<url>{extension}<loc>/0?a=1&amp;b=2</loc></url><url><loc>/1?a=1&amp;b=2</loc>{extension}</url>"
    body = gzip.compress(f"<urlset{declarations}>{entries}</urlset>".encode()) + b"\n"
    assert [entry.url for entry in parse_sitemap(body, URL)] == get_entry_urls(2)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.lists(st.lists(st.sampled_from([*"<>&\"' =/;#x1é\0", "<br>", "</p>", "<a href=", "&#1;", "]]>"])).map("".join))
)
def test_unescaped_titles_lose_no_entry(titles):
    body = make_rss(*(f"<title>{title}</title>" for title in titles)).encode()
    assert [entry.url for entry in parse_feed(body, URL)] == get_entry_urls(len(titles))


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.text(st.characters(categories=["L", "N", "S"]), min_size=1, max_size=20))
def test_repair_preserves_escaped_text(title):
    items = [f"<title>{escape(title)}</title>"]
    well_formed, repaired = (parse_feed(make_rss(*items, other).encode(), URL) for other in ("", "<br>"))
    assert repaired[0].hints == well_formed[0].hints


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.integers(len("<urlset"), len(SITEMAP) - 1))
def test_truncated_sitemap_is_never_read_partially(length):
    with pytest.raises(TruncatedBodyError):
        parse_sitemap(SITEMAP[:length].encode(), URL)
