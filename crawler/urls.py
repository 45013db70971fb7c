"""URL normalization, and the origin, host, path and site of a normalized URL.

The normalized URL identifies a page in the frontier and the database. The `get_*` functions require one.

A page has about 200 links, so common links take a fast path of a few string tests, and hosts are cached.
"""

import re
import socket
import string
from functools import cache, lru_cache
from ipaddress import IPv6Address
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote, urljoin, urlsplit

if TYPE_CHECKING:
    from tldextract import TLDExtract

# PostgreSQL rejects an index entry over 2,704 bytes, and the sitemaps.org limit is 2,048.
MAX_URL_BYTES = 2048

_CACHE_SIZE = 8192
_DEFAULT_PORTS = {"http": 80, "https": 443}
# RFC 3986, appendix B. The fragment is left unmatched.
_URL_COMPONENTS = re.compile(r"(?:([A-Za-z][A-Za-z0-9+.-]*):)?(?://+([^/?#]*))?([^?#]*)(?:\?([^#]*))?")
_SIMPLE_PATH = re.compile(r"/[A-Za-z0-9/._~,+=:@-]*")
_SIMPLE_LINK = re.compile(rf"(?:(https?)://([a-z0-9.:-]{{1,260}})|(?!//))({_SIMPLE_PATH.pattern})")
_AUTHORITY = re.compile(r"(\[[0-9A-Fa-f:.]+\]|[^:\[\]]+)(?::([0-9]{0,5}))?")
_HOSTNAME = re.compile(r"[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*")
_NUMERIC_LABEL = re.compile(r"[0-9]+|0x[0-9a-f]*")
_PERCENT_ESCAPE = re.compile(r"%([0-9A-Fa-f]{2})?")
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_PATH_SAFE = "%/:@!$&'()*+,;="
_QUERY_SAFE = "%/:@!$&()*+,;=?"
# Browsers strip control characters and spaces from both ends of a link, and remove tabs and line breaks inside it.
_STRIPPED_CHARACTERS = "".join(map(chr, range(33)))
_LINE_BREAKS = str.maketrans("", "", "\t\r\n")

_TRACKING_PARAMETER = re.compile(
    r"(?:utm|mtm|piwik|matomo|hsa|guce|oly|vero)_.*|at_(?:medium|campaign|custom|link|ptr|format|bbc).*"
    # These prefixes also abbreviate "primary key", "item" and "news" (as in pk_id), so only known suffixes match.
    r"|(?:pk|itm|ns)_(?:campaign|source|medium|mchannel|content|term|kwd|keyword|cpn|cid|vid|linkname|fee)"
    r"|(?:fb|g|d|ms|y|tt|tw)clid|[gw]braid|gclsrc|gad_source|srsltid|igshid|mc_[ce]id|mkt_tok|_ga|_gl|_hsenc|_hsmi"
    r"|__hs(?:tc|sc|fp)|_openstat|wt[._]z?mc(?:_id)?|xtor|cmpid|ncid|ocid|icid|intcmp|smid|smtyp|ref_src|guccounter"
    r"|__twitter_impression|spm"
)
# These parameters identify a session regardless of their value.
_SESSION_PARAMETER = re.compile(r"phpsessid|jsessionid|aspsessionid[a-z]*|cfid|cftoken|oscsid|zenid")
# These parameters may also identify an article, or a parliament or conference session, so their value is checked.
_AMBIGUOUS_SESSION_PARAMETER = re.compile(r"_?(?:s|sid|ssid|sess|sessid|session|(?:sess|session)[_-]?(?:id|key|token))")
_TOKEN_CHARACTERS = re.compile(r"[A-Za-z0-9_,.=+%-]+")
_WORD_OR_NUMBER = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
_PATH_SESSION_ID = re.compile(
    r";(?:jsessionid|phpsessid|sessionid|sid)=[^/;]*|/\((?:[A-Z]\(\w+\))+\)(?=/)", re.IGNORECASE
)


def normalize_url(raw_url: str, base_url: str | None = None) -> str | None:
    """Return the normalized form of `raw_url`, resolved against the normalized `base_url`.

    Return None unless the result is a valid http(s) URL of at most `MAX_URL_BYTES` bytes.
    """
    simple_match = None if "/." in raw_url else _SIMPLE_LINK.fullmatch(raw_url)
    if simple_match is None:
        url = _normalize_general_url(raw_url, base_url)
    else:
        origin = (
            _normalize_origin(simple_match[1], simple_match[2])
            if simple_match[1]
            else base_url and get_origin(base_url)
        )
        url = origin and origin + simple_match[3]
    return url if url and len(url) <= MAX_URL_BYTES else None


def normalize_route_url(raw_url: str, base_url: str | None = None) -> str | None:
    """Return the result of `normalize_url` with the route of `raw_url`, if it has one."""
    url = normalize_url(raw_url, base_url and base_url.partition("#")[0])
    if url is None or "#" not in raw_url:
        return url
    url += get_route(raw_url)
    return url if len(url) <= MAX_URL_BYTES else None


def get_route(raw_url: str) -> str:
    """Return the normalized fragment of `raw_url`, with its "#", if it is a client-side route. Otherwise return "".

    A route starts with "#/" or "#!". An empty one is the page itself, and a second "#" starts an ordinary fragment.
    """
    fragment = raw_url.strip(_STRIPPED_CHARACTERS).partition("#")[2].partition("#")[0]
    if not fragment.startswith(("/", "!")):
        return ""
    path, _, query = fragment.partition("?")
    route = _normalize_percent_encoding(path, _PATH_SAFE) + (f"?{query}" if (query := _normalize_query(query)) else "")
    return f"#{route}" if route.strip("!/") else ""


def resolve_request_url(raw_url: str, base_url: str) -> str | None:
    """Resolve a redirect target or form action against `base_url`. Return None unless it is a valid http(s) URL.

    The path and query stay unchanged, because the server may require a token in them. The origin is normalized, so that
    it has the form that the address guard expects and contains no password.
    """
    try:
        parts = urlsplit(urljoin(base_url, raw_url))
    except ValueError:
        return None
    normalized_url = normalize_url(parts.geturl())
    return normalized_url and get_origin(normalized_url) + (parts.path or "/") + (
        f"?{parts.query}" if parts.query else ""
    )


def resolve_location_header(location: bytes, base_url: str) -> str | None:
    """Return the URL to request for a Location header. The bytes of `location` are preserved in any encoding."""
    return resolve_request_url(quote(location.strip(), safe=string.punctuation), base_url)


def get_origin(url: str) -> str:
    """Return the scheme, host and port of `url`, which is the scope of a robots.txt file or a password."""
    return url[: url.index("/", 8)]


def get_host(url: str) -> str:
    """Return the host of `url`, including a non-default port."""
    return url.split("/", 3)[2]


def get_hostname(url: str) -> str:
    """Return the hostname or IP address of `url`, without port or brackets."""
    host = get_host(url)
    return host[1 : host.index("]")] if host.startswith("[") else host.partition(":")[0]


def get_path(url: str) -> str:
    """Return the path of `url`, without the query."""
    return url[url.index("/", 8) :].partition("?")[0]


def get_site(url: str) -> str:
    """Return the registrable domain of `url`, or its host and port for an IP address or localhost."""
    return _get_site_for_host(get_host(url))


def parse_user_url(text: str) -> str | None:
    """Normalize a URL entered by the user, or return None if `text` is not one.

    The default scheme is https, or http for an IP address or localhost.
    """
    text = text.strip()
    if any(character.isspace() for character in text.partition("://")[2].partition("/")[0]):
        return None
    if re.match(r"[A-Za-z]+://", text):
        return normalize_url(text)
    host = re.split(r"[/?#]", text.removeprefix("//"), maxsplit=1)[0]
    url = normalize_url("https://" + text.removeprefix("//")) if host and "@" not in host else None
    if url is None:
        return None
    if _is_ip_or_localhost(get_host(url)):
        # A resolver accepts "2024" and "3.5" as IPv4 addresses, but a user does not mean them as such.
        return normalize_url("http://" + text.removeprefix("//")) if get_hostname(url) in host.lower() else None
    return url if "." in get_host(url) or ":" in get_host(url) else None


def parse_user_site(text: str) -> str | None:
    """Return the site of the domain, host or URL in `text`, or None if it is invalid."""
    url = parse_user_url(text)
    return url and get_site(url)


@cache
def get_domain_extractor() -> TLDExtract:
    """Return an extractor that uses the public suffix list bundled with tldextract. The default downloads one."""
    from tldextract import TLDExtract

    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)


def _normalize_general_url(raw_url: str, base_url: str | None) -> str | None:
    """Normalize a URL that does not match `_SIMPLE_LINK`, or return None if it is invalid."""
    raw_url = raw_url.partition("#")[0].strip(_STRIPPED_CHARACTERS)
    # Removing tracking parameters may bring a long link under the limit, but not one this long.
    if len(raw_url) > 4 * MAX_URL_BYTES:
        return None
    if not raw_url.isprintable():
        raw_url = raw_url.translate(_LINE_BREAKS)
    if "\\" in raw_url:
        head, separator, tail = raw_url.partition("?")
        raw_url = head.replace("\\", "/") + separator + tail
    parts = _URL_COMPONENTS.match(raw_url)
    assert parts, "every part is optional"
    scheme, authority, path, query = parts.groups()
    base_scheme = base_url[: base_url.index(":")] if base_url else None
    scheme = scheme.lower() if scheme else base_scheme
    if scheme not in _DEFAULT_PORTS:
        return None
    if authority is not None:
        origin = _normalize_origin(scheme, authority)
        if origin is None:
            return None
    elif base_url and scheme == base_scheme:
        origin = get_origin(base_url)
        if not path:
            path, query = get_path(base_url), base_url.partition("?")[2] if query is None else query
        elif not path.startswith("/"):
            path = get_path(base_url).rpartition("/")[0] + "/" + path
    else:
        return None
    query = query and _normalize_query(query)
    return f"{origin}{_normalize_path(path)}?{query}" if query else origin + _normalize_path(path)


@lru_cache(_CACHE_SIZE)
def _normalize_origin(scheme: str, authority: str) -> str | None:
    match = _AUTHORITY.fullmatch(authority.rpartition("@")[2])
    if match is None:
        return None
    port = int(match[2] or _DEFAULT_PORTS[scheme])
    try:
        host = _normalize_hostname(match[1])
    except ValueError, OSError:
        return None
    if not 0 < port < 2**16:
        return None
    return f"{scheme}://{host}" if port == _DEFAULT_PORTS[scheme] else f"{scheme}://{host}:{port}"


def _normalize_hostname(host: str) -> str:
    if host.startswith("["):
        return f"[{IPv6Address(host[1:-1]).compressed}]"
    host = unquote(host)
    if not host.isascii():
        import idna

        # The standard library's codec implements IDNA 2003, which maps straße.de to strasse.de.
        host = idna.encode(host, uts46=True).decode()
    host = host.lower().removesuffix(".")
    if len(host) > 253 or not _HOSTNAME.fullmatch(host):
        raise ValueError(host)
    if _NUMERIC_LABEL.fullmatch(host.rpartition(".")[2]):
        # 2130706433, 0x7f.1 and 0177.0.0.1 all mean 127.0.0.1, and the address guard must detect that.
        return socket.inet_ntoa(socket.inet_aton(host))
    return host


def _normalize_path(path: str) -> str:
    if not _SIMPLE_PATH.fullmatch(path):
        path, removed_count = _normalize_percent_encoding(path, _PATH_SAFE), 1
        while removed_count:
            path, removed_count = _PATH_SESSION_ID.subn("", path)
    if "/." in path:
        segments: list[str] = []
        for segment in path.split("/")[1:]:
            if segment == "..":
                del segments[-1:]
            elif segment != ".":
                segments.append(segment)
        path = "/" + "/".join([*segments, ""] if path.endswith(("/.", "/..")) else segments)
    return path or "/"


def _normalize_query(query: str) -> str:
    # The normalized URL is the one requested, and a server may accept only one parameter order, so do not sort.
    return "&".join(
        pair
        for pair in _normalize_percent_encoding(query, _QUERY_SAFE).split("&")
        if pair and not _is_ignored_parameter(pair)
    )


def _is_ignored_parameter(pair: str) -> bool:
    """Return True if the "name=value" `pair` is a tracking parameter or a session ID."""
    name, _, value = pair.partition("=")
    name = name.lower()
    if _TRACKING_PARAMETER.fullmatch(name) or _SESSION_PARAMETER.fullmatch(name):
        return True
    if not _AMBIGUOUS_SESSION_PARAMETER.fullmatch(name):
        return False
    # "s" may be a search query and "sid" a story ID, so they require a longer token than "session_id" does.
    return is_random_token(value, min_length=32 if name == "s" else 12 if name == "sid" else 8)


def is_random_token(value: str, min_length: int) -> bool:
    """Return True if `value` has at least `min_length` characters and looks random, unlike an article ID or a slug."""
    if len(value) < min_length or not _TOKEN_CHARACTERS.fullmatch(value):
        return False
    if value.isdigit():
        # An article ID that concatenates a date, a time and a counter is shorter than this.
        return len(value) >= 24
    if re.fullmatch(r"[0-9a-fA-F]{16,}|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}", value):
        return True
    if re.fullmatch(r"[0-9a-f]+", value):
        return not re.fullmatch(r"[a-f][0-9]+", value)
    # Transitions between letters, digits and case are frequent in a token and rare in words.
    return max((len(_WORD_OR_NUMBER.findall(part)) for part in re.split(r"[-_+%]", value)), default=0) >= 4


def _normalize_percent_encoding(text: str, safe: str) -> str:
    """Percent-encode `text`, except for the characters in `safe`, in normal form (RFC 3986, 6.2.2)."""
    text = quote(text, safe=safe, errors="replace")
    return _PERCENT_ESCAPE.sub(_normalize_escape, text) if "%" in text else text


def _normalize_escape(escape: re.Match[str]) -> str:
    if escape[1] is None:
        return "%25"
    character = chr(int(escape[1], 16))
    return character if character in _UNRESERVED else escape[0].upper()


def _is_ip_or_localhost(host: str) -> bool:
    name = host.partition(":")[0]
    return host.startswith("[") or name == "localhost" or name.rpartition(".")[2].isdigit()


@lru_cache(_CACHE_SIZE)
def _get_site_for_host(host: str) -> str:
    if _is_ip_or_localhost(host):
        return host
    name = host.partition(":")[0]
    # An unlisted suffix counts as one label, according to the public suffix list's default rule.
    return get_domain_extractor()(name).top_domain_under_public_suffix or ".".join(name.split(".")[-2:])
