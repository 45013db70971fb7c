"""Start-up validation of Scrapy settings. A setting that a crawl cannot honour is rejected, never ignored."""

import math
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from scrapy.settings import BaseSettings, Settings

_SETTINGS_MODULE = "_byline.crawler.settings"
_COMPONENT_SETTINGS = (
    "DOWNLOAD_HANDLERS",
    "DOWNLOADER_MIDDLEWARES",
    "EXTENSIONS",
    "ITEM_PIPELINES",
    "SPIDER_MIDDLEWARES",
)
_TLS_VERSIONS = ("TLSv1.0", "TLSv1.1", "TLSv1.2", "TLSv1.3")
_LOG_LEVELS = ("DEBUG", "INFO", "WARNING", "WARN", "ERROR", "CRITICAL", "FATAL", "NOTSET")
# Durations whose default is an integer.
_FLOAT_SETTINGS = ("CLOSESPIDER_TIMEOUT_NO_ITEM", "DNS_TIMEOUT", "DOWNLOAD_TIMEOUT")


class _Restriction(NamedTuple):
    """Settings that must keep their default, unless the user adds a component whose path contains `component`."""

    # Space-separated glob patterns.
    names: str
    reason: str
    component: str | None = None


_NO_COMPONENT = "its Scrapy component is not loaded"
_RESTRICTIONS = (
    _Restriction("HTTPCACHE_ENABLED", "the database stores each page, and re-crawls are conditional", "httpcache"),
    _Restriction("HTTPAUTH_*", "put the login in byline.toml", "httpauth"),
    _Restriction("HTTPERROR_*", "error responses are recorded as failures"),
    _Restriction("REFERER_ENABLED REFERRER_POLIC*", "no Referer header is sent", "referer"),
    _Restriction("URLLENGTH_LIMIT", "the limit is 2,048 bytes", "urllength"),
    _Restriction("DOWNLOAD_DELAY_JITTER RANDOMIZE_DOWNLOAD_DELAY", "the delay is a fixed minimum"),
    _Restriction("DOWNLOAD_SLOTS", "set a site's delay in byline.toml"),
    _Restriction("CONCURRENT_REQUESTS_PER_IP", "use CONCURRENT_REQUESTS_PER_DOMAIN"),
    _Restriction("DOWNLOAD_FAIL_ON_DATALOSS", "a truncated response would replace a whole article"),
    _Restriction("DOWNLOAD_WARNSIZE", "use DOWNLOAD_MAXSIZE"),
    _Restriction("SCRAPER_SLOT_MAX_ACTIVE_SIZE", "use RESPONSE_MAX_ACTIVE_SIZE"),
    _Restriction("CLOSESPIDER_ERRORCOUNT", "a failed page is recorded, and raises no spider error"),
    _Restriction("COOKIES_DEBUG", "it would write session cookies to the log"),
    _Restriction("ROBOTSTXT_PARSER", "robots.txt is parsed as RFC 9309 specifies"),
    _Restriction(
        "DUPEFILTER_* SCHEDULER SCHEDULER_*_QUEUE CRAWLSPIDER_*", "the database selects and orders the requests"
    ),
    _Restriction("DNS_RESOLVER TWISTED_*", "the check for private addresses depends on the default"),
    _Restriction(
        "DOWNLOADER_CLIENTCONTEXTFACTORY DOWNLOADER_CLIENT_TLS_METHOD",
        "use DOWNLOAD_TLS_MIN_VERSION, or ca_file in byline.toml",
    ),
    _Restriction("FTP_*", "only http and https URLs are fetched"),
    _Restriction("HTTP2_*", "requests use HTTP/1.1", "http2"),
    _Restriction("HTTPX_*", "requests use HTTP/1.1", "httpx"),
    _Restriction("TELNETCONSOLE_ENABLED", _NO_COMPONENT, "telnet"),
    _Restriction("REMOTE_CONTROL_ENABLED", _NO_COMPONENT, "remote_control"),
    _Restriction("MEMDEBUG_ENABLED", _NO_COMPONENT, "memdebug"),
    _Restriction("LOGSTATS_INTERVAL", _NO_COMPONENT, "logstats"),
    _Restriction("EVENT_LOOP_LAG_THRESHOLD", _NO_COMPONENT, "event_loop_lag"),
    _Restriction("PERIODIC_LOG_*", _NO_COMPONENT, "periodic_log"),
    _Restriction("STATSMAILER_RCPTS", _NO_COMPONENT, "statsmailer"),
    _Restriction("JSONVALIDATION_ENABLED", _NO_COMPONENT, "jsonvalidation"),
    _Restriction("STICKY_META_KEYS", _NO_COMPONENT, "stickymeta"),
    _Restriction("BYLINE_FAVOR BYLINE_WITH", "it applies only to byline.ExtractionPipeline", "byline.extraction"),
    _Restriction("BYLINE_DB", "it is an environment variable"),
)
# The database does the work of these settings, and the manual documents that they have no effect.
_INERT_PREFIXES = ("AUTOTHROTTLE_", "DEPTH_", "JOBDIR", "METAREFRESH_", "REDIRECT_", "RETRY_")


def load_default_settings() -> Settings:
    """Return Scrapy's defaults, overridden by byline's."""
    settings = Settings()
    settings.setmodule(_SETTINGS_MODULE, priority="project")
    return settings


def find_setting_errors(settings: BaseSettings) -> Iterator[tuple[str, str]]:
    """Yield the name and an error message for each of `settings` that is invalid or cannot be honoured."""
    defaults = load_default_settings()
    # The settings module cannot set this, because Scrapy would warn that it is deprecated.
    defaults.set("RANDOMIZE_DOWNLOAD_DELAY", False)
    components = " ".join(str(list(settings.getdict(name))) for name in _COMPONENT_SETTINGS).lower()
    for name, value in settings.items():
        is_overridden = settings.getpriority(name) and value != (default := defaults.get(name))
        if not is_overridden or name.startswith(_INERT_PREFIXES):
            continue
        try:
            if _parse_value(settings, name, default) == default:
                continue
        except ValueError as exc:
            yield name, f"{name} must be {exc}, not {value!r}."
            continue
        for restriction in _RESTRICTIONS:
            is_loaded = restriction.component is not None and restriction.component in components
            if not is_loaded and any(fnmatchcase(name, pattern) for pattern in restriction.names.split()):
                yield name, f"The setting {name} is not supported: {restriction.reason}."


def _parse_value(settings: BaseSettings, name: str, default: object) -> object:
    """Return the setting `name` in the type of `default`. Raise ValueError with a description of the valid values."""
    value = settings[name]
    if name.startswith("DOWNLOAD_TLS_") and value not in _TLS_VERSIONS:
        raise ValueError(f"one of {', '.join(_TLS_VERSIONS)}")
    if name == "LOG_LEVEL" and isinstance(value, str) and value not in _LOG_LEVELS:
        raise ValueError("one of DEBUG, INFO, WARNING, ERROR, CRITICAL")
    get_value: Callable[[str], float]
    if isinstance(default, bool):
        expected, get_value = "True or False", settings.getbool
    elif isinstance(default, float) or name in _FLOAT_SETTINGS:
        expected, get_value = "a number of seconds, such as 0.5", settings.getfloat
    elif isinstance(default, int):
        expected, get_value = "a non-negative integer", settings.getint
    else:
        return value
    try:
        parsed = get_value(name)
    except ValueError, TypeError:
        raise ValueError(expected) from None
    if not 0 <= parsed < math.inf and name != "MEDIA_CACHE_SIZE":
        raise ValueError(expected)
    return parsed
