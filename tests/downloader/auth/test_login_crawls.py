"""Every kind of login, in two multi-site crawls: one in which the logins succeed, and one in which they fail."""

import hashlib
import re
from base64 import b64encode
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import parse_qs, quote_plus, urlsplit

import pytest

from tests.crawl_helpers import create_private_ca_context, get_stored_pages, run_crawl
from tests.mockserver import MockResponse, MockSite, make_article, make_listing, make_redirect, run_byline

PASSWORD = "pä55 w0rd&zq"
BASIC = "Basic " + b64encode(f"reader:{PASSWORD}".encode()).decode()
ARTICLE_PATHS = [f"/story-{number}" for number in range(1, 7)]
FORM = """<form action="/search"><input name="q"></form>
<form action="/register" method="post"><input name="mail"><input type="password" name="a">
<input type="password" name="b"></form>
<form action="{action}" method="post"><input type="hidden" name="csrf" value="t0ken">
<input name="trap" style="display:none"><input name="who"><input type="password" name="word">
<button>Go</button></form>"""


def render_content(path, *links):
    if path == "/":
        return make_listing(*ARTICLE_PATHS, "/logout", "/account?action=signout", *links)
    return make_article(f"Story {path}") if path in ARTICLE_PATHS else None


def make_basic_handler(*links):
    def handle_request(request):
        if request.headers.get("authorization") != BASIC:
            return MockResponse(status=401, headers={"WWW-Authenticate": 'Basic realm="news"'})
        return render_content(urlsplit(request.path).path, *links)

    return handle_request


def make_digest_handler():
    authorized_requests = []

    def hash_parts(*parts):
        return hashlib.sha256(":".join(parts).encode()).hexdigest()

    def handle_request(request):
        nonce = f"n{len(authorized_requests) // 4}"
        fields = dict(re.findall(r'(\w+)="?([^",]*)', request.headers.get("authorization", "")))
        parts = (nonce, fields.get("nc", ""), fields.get("cnonce", ""), "auth", hash_parts("GET", request.path))
        if fields.get("response") != hash_parts(hash_parts("reader", "news", PASSWORD), *parts):
            challenge = f'Basic realm="news", Digest realm="news", qop="auth", algorithm=SHA-256, nonce="{nonce}"'
            return MockResponse(status=401, headers={"WWW-Authenticate": challenge})
        authorized_requests.append(request)
        return render_content(request.path)

    return handle_request


def make_form_handler(*links, lifetime=100, action="/session", expired=None, premium=None):
    """Return a request handler with a form login, whose sessions expire after `lifetime` pages."""
    remaining_pages = {}

    def handle_request(request):
        cookie = request.headers.get("cookie", "")
        if request.path.startswith("/login"):
            return MockResponse(FORM.format(action=action), headers={"Set-Cookie": "visitor=1"})
        if request.path == "/session":
            expected_fields = {"csrf": ["t0ken"], "who": ["reader"], "word": [PASSWORD]}
            if parse_qs(request.body.decode()) != expected_fields or "visitor=1" not in cookie:
                return FORM.format(action=action)
            session = f"session=s3cret{len(remaining_pages)}"
            remaining_pages[session] = lifetime
            return make_redirect("/welcome", 303, **{"Set-Cookie": session})
        if request.path in ("/welcome", "/robots.txt", "/sitemap.xml"):
            return "Welcome" if request.path == "/welcome" else None
        session = next((name for name in remaining_pages if name in cookie and remaining_pages[name] > 0), None)
        if session is None or request.path == premium:
            # Delay the response, so that it arrives after another request has renewed the session.
            headers = {"Location": f"/login?next={request.path}", "Set-Cookie": "session=ended"}
            return expired or MockResponse(
                status=302,
                headers=headers,
                delay_seconds=0.1 * len(remaining_pages) * (request.path == ARTICLE_PATHS[-1]),
            )
        remaining_pages[session] -= 1
        return render_content(request.path, *links)

    return handle_request


def handle_cookie_request(request):
    return (
        render_content(request.path)
        if request.headers.get("cookie") == "pass=s3cret"
        else make_redirect("/signin", 302)
    )


def format_login_config(host, kind, variable="PASSWORD", **extra_keys):
    values = {"kind": kind, "username": "reader", "password_env": variable, **extra_keys}
    lines = [f"{name} = {value if value == 'true' else repr(value)}" for name, value in values.items()]
    return "\n".join([f'[sites."{host}".login]', *lines, ""])


def get_post_requests(site):
    return [request for request in site.requests if request.method == "POST"]


@pytest.fixture(scope="module")
def successful_crawl(tmp_path_factory):
    directory = tmp_path_factory.mktemp("login")
    with ExitStack() as stack:

        def start_site(handle_request, routes=None, **options):
            return stack.enter_context(MockSite(routes, handle_request, **options))

        other_site = start_site(lambda request: make_article("Elsewhere"))
        redirect_routes = {"/away": make_redirect(other_site.get_url("/landing"), 302)}
        teaser = make_article("Teaser", text=["Subscribers read on."], footer='<a href="/login">Log in</a>')
        sites = {
            "basic": start_site(make_basic_handler("/away"), redirect_routes),
            "tls": start_site(make_basic_handler(), ssl_context=create_private_ca_context(directory)),
            "digest": start_site(make_digest_handler()),
            "form": start_site(make_form_handler("/away"), redirect_routes),
            "menu": start_site(make_form_handler(), {"/": make_listing(*ARTICLE_PATHS, "/login")}),
            "expiring": start_site(make_form_handler(lifetime=5)),
            "teaser": start_site(make_form_handler(lifetime=5, expired=teaser)),
            "premium": start_site(make_form_handler("/gold", premium="/gold")),
            "cookies": start_site(handle_cookie_request),
        }
        (directory / "cookies.txt").write_text(
            "#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tpass\ts3cret\n.bank.example\tTRUE\t/\tFALSE\t0\tbank\ts3cret\n"
        )
        toml = f'[sites."{sites["tls"].host}"]\nca_file = "ca.pem"\n'
        toml += "".join(format_login_config(sites[name].host, "basic") for name in ("basic", "tls"))
        toml += format_login_config(sites["digest"].host, "digest") + format_login_config(
            sites["cookies"].host, "cookies", file="cookies.txt"
        )
        for name in ("form", "menu", "expiring", "teaser", "premium"):
            toml += format_login_config(sites[name].host, "form", url=sites[name].get_url("/login"))
        seeds = [site.get_url() for site in (*sites.values(), other_site)]
        options = (
            "-s",
            "LOG_LEVEL=DEBUG",
        )
        result = run_crawl(directory, *seeds, toml=toml, options=options, env={"PASSWORD": PASSWORD})
    return SimpleNamespace(directory=directory, sites=sites, other_site=other_site, result=result)


@pytest.mark.parametrize("name", ["basic", "tls", "digest", "form", "expiring", "teaser", "premium", "cookies"])
def test_login_stores_full_articles_and_skips_logout_links(successful_crawl, name):
    site = successful_crawl.sites[name]
    pages = get_stored_pages(successful_crawl.directory, site)
    assert set(pages) == {"/", *ARTICLE_PATHS}
    assert all(len(pages[path]) > 500 for path in ARTICLE_PATHS)
    assert not [path for path in site.get_paths() if "out" in path]


@pytest.mark.parametrize(("name", "count"), [("form", 1), ("menu", 1), ("expiring", 2), ("teaser", 2), ("premium", 2)])
def test_expired_session_is_renewed_once_for_concurrent_requests(successful_crawl, name, count):
    assert len(get_post_requests(successful_crawl.sites[name])) == count


def test_digest_login_ignores_basic_challenge(successful_crawl):
    assert BASIC not in [request.headers.get("authorization") for request in successful_crawl.sites["digest"].requests]


def test_credentials_are_not_sent_after_redirect_to_other_port(successful_crawl):
    assert "/landing" in successful_crawl.other_site.get_paths()
    assert not [
        request
        for request in successful_crawl.other_site.requests
        if {"authorization", "cookie"} & set(request.headers)
    ]


def test_secrets_are_absent_from_log_database_and_export(successful_crawl):
    export = run_byline(successful_crawl.directory, "export", "--format", "jsonl").stdout
    assert "Crawled (200)" in successful_crawl.result.stderr and "/story-1" in export
    output = b"".join(path.read_bytes() for path in successful_crawl.directory.glob("byline.db*"))
    output += (successful_crawl.result.stderr + successful_crawl.result.stdout + export).encode()
    for secret in (PASSWORD, quote_plus(PASSWORD), BASIC[6:], "s3cret"):
        assert secret.encode() not in output


@pytest.fixture(scope="module")
def failed_crawl(tmp_path_factory):
    directory = tmp_path_factory.mktemp("refused")
    with ExitStack() as stack:

        def start_site(handle_request, routes=None, **options):
            return stack.enter_context(MockSite(routes, handle_request, **options))

        healthy_site = start_site(lambda request: render_content(request.path))
        sites = {
            "basic": start_site(
                make_basic_handler(), {"/": render_content("/"), "/robots.txt": "", "/sitemap.xml": None}
            ),
            "form": start_site(make_form_handler()),
            "unset": start_site(make_form_handler()),
            "foreign": start_site(make_form_handler(action=healthy_site.get_url("/collect"))),
            "forwarded": start_site(
                make_form_handler(), {"/session": make_redirect(healthy_site.get_url("/collect"), 307)}
            ),
            "cookies": start_site(handle_cookie_request),
            "untrusted": start_site(make_basic_handler(), ssl_context=create_private_ca_context(directory)),
        }
        (directory / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tpass\tstale\n")
        toml = format_login_config(sites["basic"].host, "basic", "WRONG") + format_login_config(
            sites["untrusted"].host, "basic"
        )
        toml += format_login_config(sites["cookies"].host, "cookies", file="cookies.txt")
        for name, variable in {
            "form": "WRONG",
            "unset": "UNSET",
            "foreign": "PASSWORD",
            "forwarded": "PASSWORD",
        }.items():
            toml += format_login_config(sites[name].host, "form", variable, url=sites[name].get_url("/login"))
        seeds = [site.get_url() for site in (*sites.values(), healthy_site)]
        result = run_crawl(directory, *seeds, toml=toml, env={"PASSWORD": PASSWORD, "WRONG": "guess"})
        first_run_requests = {name: list(site.requests) for name, site in sites.items()}
        first_run_pages = {name: get_stored_pages(directory, site) for name, site in sites.items()}
        run_crawl(directory, sites["form"].get_url(), toml=toml, env={"WRONG": PASSWORD})
    return SimpleNamespace(
        directory=directory,
        sites=sites,
        healthy_site=healthy_site,
        result=result,
        first_run_requests=first_run_requests,
        first_run_pages=first_run_pages,
    )


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("basic", "the site rejected user 'reader' with the password in WRONG"),
        ("form", "the site rejected user 'reader' with the password in WRONG"),
        ("unset", "the environment variable UNSET is not set"),
        ("foreign", "the form would send the password to"),
        ("forwarded", "a redirect would send the password to"),
        ("cookies", "the site rejected the cookies in cookies.txt"),
    ],
)
def test_login_failure_stops_site_and_reports_reason(failed_crawl, name, reason):
    assert f"Login to {failed_crawl.sites[name].host} failed: {reason}" in " ".join(failed_crawl.result.stderr.split())
    assert set(failed_crawl.first_run_pages[name]) <= {"/"}


def test_wrong_password_is_sent_once(failed_crawl):
    assert sum("authorization" in request.headers for request in failed_crawl.first_run_requests["basic"]) == 1
    assert sum(request.method == "POST" for request in failed_crawl.first_run_requests["form"]) == 1


def test_login_failure_does_not_affect_other_sites(failed_crawl):
    assert set(ARTICLE_PATHS) <= set(get_stored_pages(failed_crawl.directory, failed_crawl.healthy_site))
    assert not get_post_requests(failed_crawl.healthy_site)


def test_untrusted_certificate_prevents_requests(failed_crawl):
    assert not failed_crawl.first_run_requests["untrusted"]
    assert "certificate" in failed_crawl.result.stderr


def test_next_crawl_resumes_with_correct_password(failed_crawl):
    assert set(ARTICLE_PATHS) <= set(get_stored_pages(failed_crawl.directory, failed_crawl.sites["form"]))


def test_password_over_plain_http_requires_allow_http(tmp_path):
    # The proxy simulates non-loopback hosts. They are seeds, so their names are never resolved.
    with MockSite(fallback=make_basic_handler()) as proxy:
        toml = format_login_config("strict.test", "basic") + format_login_config(
            "lenient.test", "basic", allow_http="true"
        )
        toml += format_login_config("form.test", "form", url="http://form.test/login")
        seeds = [f"http://{host}/" for host in ("strict.test", "lenient.test", "blog.lenient.test", "form.test")]
        result = run_crawl(tmp_path, *seeds, toml=toml, env={"PASSWORD": PASSWORD, "http_proxy": proxy.get_url("")})
    assert {request.headers["host"] for request in proxy.requests if "authorization" in request.headers} == {
        "lenient.test"
    }
    assert not get_post_requests(proxy)
    for host in ("strict.test", "form.test"):
        assert f"Login to {host} failed: credentials would be sent over plain HTTP" in " ".join(result.stderr.split())
