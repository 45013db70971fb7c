import pytest
from scrapy.http import HtmlResponse

from _byline.crawler.downloader.auth import challenges
from _byline.crawler.downloader.auth.challenges import select_challenge
from _byline.crawler.downloader.auth.cookie_file import CookieFileError, read_cookies
from _byline.crawler.downloader.auth.forms import find_login_form

# RFC 7616, 3.9.1.
RFC_CHALLENGE = (
    'Digest realm="http-auth@example.org", qop="auth, auth-int", algorithm={}, '
    'nonce="7ypf/xlj9XXwfDPEoM4URrv/xwf94BcCAzFZH4GiTo0v", opaque="FQhe/qaU925kfnzjCev0ciny7QMkPqMAFRtzCUYo5tdS"'
)


@pytest.mark.parametrize(
    ("algorithms", "expected_hash"),
    [
        (["MD5"], "8ca523f5e9506fed4657c9700eebdbec"),
        (["MD5", "SHA-256", "SHA-3"], "753927fa0e85d155564e2e272a28d1802ca10daf4496794697cf8db5856cb6c1"),
    ],
)
def test_digest_authorization_matches_rfc_examples(monkeypatch, algorithms, expected_hash):
    monkeypatch.setattr(challenges, "_generate_client_nonce", lambda: "f2/wE4q74E6zIJEtWaHKaf5wv/H5QzzpXusqGemxURZJ")
    challenge = select_challenge([RFC_CHALLENGE.format(name).encode() for name in algorithms], "digest")
    first, second = (
        challenge.build_authorization("Mufasa", "Circle of Life", "GET", "/dir/index.html").decode() for _ in "12"
    )
    assert f'response="{expected_hash}"' in first and 'opaque="FQhe/' in first
    assert "nc=00000001" in first and "nc=00000002" in second


def test_digest_authorization_escapes_quotes_and_username():
    challenge = select_challenge([b'Negotiate YII=, Digest realm="a \\"b\\", nonce=c", nonce=d'], "digest")
    assert challenge.parameters == {"realm": 'a "b", nonce=c', "nonce": "d"}
    authorization = challenge.build_authorization("Jäsøn\r\n", "secret", "GET", "/")
    assert b'realm="a \\"b\\", nonce=c"' in authorization and b"username*=UTF-8''J%C3%A4s%C3%B8n%0D%0A" in authorization


def test_select_challenge_does_not_fall_back_to_basic():
    assert select_challenge([b'Basic realm="Digest nonce=1"'], "digest") is None


@pytest.mark.parametrize(
    ("form", "body"),
    [
        ('<form><input name="q"><input name="mail" type="EMAIL"><input name="p" type="PASSWORD">', b"q=&mail=ada&p=pw"),
        ('<form enctype="multipart/form-data"><input name="p" type="password">', b"p=pw"),
        (
            '<form action="/signup"><input name="a"><input name="b" type="password"></form>'
            '<form><input name="c"><input name="d" type="password"><input type="hidden" name="t" value="1">',
            b"t=1&c=ada&d=pw",
        ),
    ],
)
def test_login_form_finds_fields_and_submits_with_post(form, body):
    response = HtmlResponse("https://example.org/login?next=a", body=form, encoding="utf-8")
    request = find_login_form(response).build_submission("ada", "pw")
    assert (request.method, request.url, request.body) == ("POST", "https://example.org/login?next=a", body)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_read_cookies_accepts_format_variants(tmp_path, encoding):
    lines = [
        "#HttpOnly_.Example.org\tTRUE\t/\tTRUE\t4102444800.5\tsession\ta b",
        "",
        "example.org  false  /news  false  0  theme  dark",
        "localhost\tFALSE\t/\tFALSE\t\tempty\t",
    ]
    (tmp_path / "cookies.txt").write_bytes("\r\n".join(lines).encode(encoding))
    assert [
        (cookie.domain, cookie.path, cookie.secure, cookie.expires, cookie.name, cookie.value)
        for cookie in read_cookies(tmp_path / "cookies.txt")
    ] == [
        (".example.org", "/", True, 4102444800, "session", "a b"),
        ("example.org", "/news", False, None, "theme", "dark"),
        ("localhost.local", "/", False, None, "empty", ""),
    ]


@pytest.mark.parametrize("line", ["session=s3cret", "a.org\tTRUE\t/\tTRUE\t4.1E+09\tsession\ts3cret"])
def test_read_cookies_error_has_line_number_but_no_content(tmp_path, line):
    (tmp_path / "cookies.txt").write_text(f"# Netscape HTTP Cookie File\n{line}")
    with pytest.raises(CookieFileError, match="line 2") as error:
        list(read_cookies(tmp_path / "cookies.txt"))
    assert "s3cret" not in str(error.value)
