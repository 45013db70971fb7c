"""Checks of the private library names in `private_api.py`. After an upgrade, a failure names the one that changed."""

import inspect
import re
import subprocess
import sys
from importlib.metadata import version
from pkgutil import resolve_name

import pytest

from tests.mockserver import ROOT

HTTP11 = "scrapy.core.downloader.handlers.http11"
HANDLER = f"{HTTP11}:HTTP11DownloadHandler"
COOKIES = "scrapy.downloadermiddlewares.cookies:CookiesMiddleware"
PRIVATE_API_PATH = ROOT / "crawler" / "downloader" / "private_api.py"

# Each callable that is called or overridden, with the names of its leading parameters.
SIGNATURES = {
    "twisted.web.client:HTTPConnectionPool._putConnection": ["self", "key", "connection"],
    "twisted.internet._sslverify:ClientTLSOptions": ["createConnection", "hostname"],
    f"{COOKIES}._process_cookies": ["self", "cookies", "jar", "request"],
    "urllib3.connection:HTTPConnection._new_conn": ["self"],
    f"{HTTP11}:_LenientHTTPClientParser.headerReceived": ["self", "name", "value"],
    f"{HTTP11}:_TrackedHTTP11ClientProtocol.request": ["self", "request"],
    "scrapy.core.downloader.contextfactory:_ScrapyClientContextFactory._get_cert_options_kwargs": ["self"],
}
# Each attribute that is read or replaced, with the library code that must still use it.
ATTRIBUTE_USES = [
    (f"{HANDLER}.__init__", "_pool"),
    (f"{HANDLER}.download_request", "_pool"),
    (f"{HANDLER}.download_request", "_contextFactory"),
    (f"{HTTP11}:_BoundedHTTPConnectionPool._newConnection", "_factory"),
    (f"{COOKIES}.process_response", "_process_cookies"),
    ("twisted.web.client:HTTPConnectionPool._newConnection", "_putConnection"),
    ("twisted.web.client:HTTPConnectionPool.getConnection", "retryAutomatically"),
    ("twisted.web._newclient:HTTP11ClientProtocol.request", "_parser"),
    ("twisted.web._newclient:HTTPParser.connectionMade", "connHeaders"),
    ("twisted.web._newclient:HTTPClientParser.statusReceived", "response"),
    ("twisted.internet._sslverify:OpenSSLCertificateOptions", "_addCACertsToContext"),
    ("urllib3.connection:HTTPConnection.connect", "_new_conn"),
    ("urllib3.connection:HTTPSConnection.connect", "_new_conn"),
    ("urllib3.connectionpool:HTTPConnectionPool._new_conn", "ConnectionCls"),
    ("urllib3.connectionpool:HTTPSConnectionPool._new_conn", "ConnectionCls"),
]


def describe_change(name, problem):
    library = name.partition(".")[0]
    return f"{library} {version(library)}: {name} {problem}. Update crawler/downloader/private_api.py."


def resolve_or_fail(name):
    try:
        return resolve_name(name)
    except ImportError, AttributeError:
        pytest.fail(describe_change(name, "no longer exists"), pytrace=False)


@pytest.mark.parametrize(("name", "expected"), SIGNATURES.items(), ids=SIGNATURES)
def test_private_callable_keeps_its_parameters(name, expected):
    parameters = list(inspect.signature(resolve_or_fail(name)).parameters)
    assert parameters[: len(expected)] == expected, describe_change(name, f"now takes {parameters}")


@pytest.mark.parametrize(("name", "attribute"), ATTRIBUTE_USES)
def test_library_still_uses_private_attribute(name, attribute):
    source = inspect.getsource(resolve_or_fail(name))
    assert re.search(rf"\.{attribute}\b", source), describe_change(name, f"no longer uses {attribute}")


def test_trust_root_interface_keeps_its_method():
    name = "twisted.internet._sslverify:IOpenSSLTrustRoot"
    methods = list(resolve_or_fail(name).names())
    assert methods == ["_addCACertsToContext"], describe_change(name, f"now declares {methods}")


def test_private_names_occur_only_in_private_api_module():
    attributes = "|".join({attribute for _, attribute in ATTRIBUTE_USES if attribute.startswith("_")} - {"_parser"})
    private_use = re.compile(rf"\b(?:scrapy|twisted|urllib3)[\w.]*(?:\.| import )_[a-zA-Z]|\b(?:{attributes})\b")
    paths = [*(ROOT / "crawler").glob("*.py"), *(ROOT / "crawler").glob("downloader/**/*.py")]
    paths += [
        path for package in ("runtime", "pipelines", "spiders") for path in (ROOT / "crawler" / package).glob("*.py")
    ]
    assert [path for path in paths if private_use.search(path.read_text(encoding="utf-8"))] == [PRIVATE_API_PATH]


def test_fetch_module_imports_neither_scrapy_nor_twisted():
    code = "import sys, _byline.crawler.fetch; print(sorted({'scrapy', 'twisted'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "[]\n"
