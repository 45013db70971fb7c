import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from _byline.crawler.discovery.seeds import SeedsError, parse_seeds, read_seeds

EXPECTED_URLS = ["https://example.org/", "http://xn--bcher-kva.example/news?b=2&a=1"]
SECOND_SEED = "HTTP://Bücher.example/news?b=2&a=1"


@pytest.mark.parametrize(
    "text",
    [
        f"# Ours\nexample.org  # daily\n\n  {SECOND_SEED}\nhttps://EXAMPLE.org/#top\n",
        f"example.org\r{SECOND_SEED}",
        f'My sites\n\nURL\n"example.org"\n{SECOND_SEED},\n',
        f'Name,URL,Mail\n"Daily, The",example.org,a@b.org\n,,\nBooks,{SECOND_SEED},\nPrint only,,\n',
        f"sep=;\nPress list;;\nName;Website;Logo\nDaily.com;example.org;https://a.org/a\nB.org;{SECOND_SEED};https://a.org/b",
        f"Zeitung\tAdresse\nDaily\texample.org\nBooks\t{SECOND_SEED}\n",
        f"example.org,The Daily\n{SECOND_SEED},Books\n",
        f'<?xml version="1.0"?><opml><body><outline text="A & B"><outline htmlUrl="https://example.org"/>'
        f'<outline xmlurl="{SECOND_SEED}"/></outline></body></opml>',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_read_seeds_accepts_text_csv_and_opml(tmp_path, text, encoding):
    (tmp_path / "seeds").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read_seeds(str(tmp_path / "seeds")) == EXPECTED_URLS


def test_parse_seeds_does_not_split_url_at_commas():
    assert parse_seeds("example.org/0,1518,7.html") == ["https://example.org/0,1518,7.html"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no seeds"),
        ("# later\n\nurl\n", "has no seeds"),
        ("example.org\n\nnot a url\n", "line 3: .*'not a url'"),
        ("no, really\nexample.org\n", "line 1"),
        ("ftp://example.org", "line 1"),
        ("https://a.org/ https://b.org/", "line 1"),
        ("A,https://a.org/,https://b.org/", "multiple columns"),
        ("A,a.org\nB,b.org,c.org", "line 2: multiple URLs"),
        ("url\na.org,b.org\nc.org,d.org\ne.org", "line 2: multiple URLs"),
        ("name,url\nA,tbd\nB,example.org", "line 2: .*'tbd'"),
        ("https://example.org/" + "a" * 3000, "longer than 2,048"),
        ("<opml><body>", "not valid OPML"),
        ("<?xml version='1.0'?><rss/>", "not OPML"),
    ],
)
def test_parse_seeds_error_describes_invalid_input(text, message):
    with pytest.raises(SeedsError, match=message):
        parse_seeds(text)


def test_parse_seeds_rejects_password_without_echoing_it():
    with pytest.raises(SeedsError, match=r"byline\.toml") as error:
        parse_seeds("https://ada:hunter2@example.org/")
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize("name", ["seeds.txt", "sites.md", "lists/seeds.csv", "seeds"])
def test_read_seeds_does_not_treat_missing_file_as_domain(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SeedsError, match="does not exist"):
        read_seeds(name)


@pytest.mark.parametrize("source", ["example.org", "HTTPS://example.org"])
def test_read_seeds_accepts_single_url(source):
    assert read_seeds(source) == EXPECTED_URLS[:1]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from([*',;\t|"\n #\0', "url", "a.org", "http://", "<opml>", "</opml>", "x"])).map("".join))
def test_parse_seeds_returns_urls_or_raises_seeds_error(text):
    try:
        assert all(url.startswith("http") for url in parse_seeds(text))
    except SeedsError as error:
        assert str(error).startswith("seeds")


@pytest.mark.parametrize("line", ["a.org,b.org", "https://a.org, b.org", "https://a.org/,b.org", "a.org;https://b.org"])
@pytest.mark.parametrize("other_lines", [[], ["c.org", "d.org"]])
def test_parse_seeds_reads_two_seeds_on_one_line(line, other_lines):
    expected = [f"https://{host}/" for host in ("a.org", "b.org", *other_lines)]
    assert parse_seeds("\n".join([line, *other_lines])) == expected


@pytest.mark.parametrize("home_url", ["/", "index.html", "#", "about:blank"])
def test_parse_opml_skips_comments_and_invalid_home_page(home_url):
    text = f"""<opml><body><outline isComment="true" xmlUrl="https://a.org/"><outline xmlUrl="https://b.org/"/></outline>
        <outline isComment="false" xmlUrl="https://c.org/feed" htmlUrl="{home_url}"/></body></opml>"""
    assert parse_seeds(text) == ["https://c.org/feed"]
