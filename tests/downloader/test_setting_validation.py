import re

import pytest
from scrapy.settings import BaseSettings, default_settings

from _byline.crawler.downloader.setting_validation import find_setting_errors, load_default_settings
from tests.mockserver import run_scrapy

# The database does the work of these.
INERT = "AUTOTHROTTLE_.* DEPTH_.* JOBDIR.* METAREFRESH_.* REDIRECT_.* RETRY_.*"
# These configure a component that is enabled separately, or another `scrapy` command.
DEPENDENT = """AWS_.* FILES_STORE.* GCS_.* HTTPCACHE_(?!ENABLED).* IMAGES_STORE.* MAIL_.* MEDIA_.* UPLOAD_TIMEOUT
    (?:REMOTE_CONTROL|TELNETCONSOLE)_(?!ENABLED).* COMMANDS_MODULE DEFAULT_ITEM_CLASS EDITOR NEWSPIDER_MODULE
    SPIDER_CONTRACTS.* TEMPLATES_DIR"""
HONOURED = """ADDONS ASYNCIO_EVENT_LOOP BOT_NAME CLOSESPIDER_(?!ERROR).* COMPRESSION_.* CONCURRENT_.* CONNECTION_.*
    COOKIES_ENABLED DEFAULT_DROPITEM_LOG_LEVEL DEFAULT_REQUEST_HEADERS DNSCACHE_.* DNS_TIMEOUT DOWNLOAD_BIND_ADDRESS
    DOWNLOAD_DELAY DOWNLOAD_HANDLERS.* DOWNLOAD_MAXSIZE DOWNLOAD_TIMEOUT DOWNLOAD_TLS_.* DOWNLOAD_VERIFY_CERTIFICATES
    DOWNLOADER DOWNLOADER_CLIENT_TLS_(?!METHOD).* DOWNLOADER_MIDDLEWARE.* DOWNLOADER_STATS EXTENSIONS.* FEED.*
    FORCE_CRAWLER_PROCESS HTTPPROXY_.* ITEM_.* LOG_.* MEMUSAGE_.* REACTOR_THREADPOOL_MAXSIZE RESPONSE_.*
    REQUEST_FINGERPRINTER_CLASS ROBOTSTXT_OBEY ROBOTSTXT_USER_AGENT SCHEDULER_DEBUG SPIDER_LOADER_.* SPIDER_M.* STATS_.*
    USER_AGENT WARN_ON_GENERATOR_RETURN_VALUE"""


def get_errors(**overrides):
    settings = load_default_settings()
    settings.setdict(overrides, "cmdline")
    return dict(find_setting_errors(settings))


@pytest.mark.filterwarnings("ignore:The DNS_RESOLVER setting is deprecated")
def test_every_scrapy_setting_is_classified_or_refused():
    accepted = re.compile("|".join(f"{INERT} {DEPENDENT} {HONOURED}".split()))
    names = [name for name in dir(default_settings) if name.isupper() and not accepted.fullmatch(name)]
    defaults = load_default_settings()
    defaults.set("RANDOMIZE_DOWNLOAD_DELAY", False)
    changed_values = {bool: lambda value: not value, BaseSettings: lambda _: {"key": 7}}
    errors = get_errors(
        **{name: changed_values.get(type(defaults[name]), lambda _: "7")(defaults[name]) for name in names}
    )
    assert [name for name in names if "is not supported" not in errors.get(name, "")] == []


def test_inert_default_and_custom_settings_are_accepted():
    inert = {"RETRY_TIMES": "9", "AUTOTHROTTLE_ENABLED": "True", "DEPTH_LIMIT": "1", "JOBDIR": "job"}
    assert get_errors(**inert, HTTPCACHE_ENABLED="0", RANDOMIZE_DOWNLOAD_DELAY="False", MY_PIPELINE_URL="x") == {}


def test_setting_is_accepted_if_user_adds_its_component():
    middlewares = '{"scrapy.downloadermiddlewares.httpcache.HttpCacheMiddleware": 900}'
    assert get_errors(HTTPCACHE_ENABLED="1", DOWNLOADER_MIDDLEWARES=middlewares) == {}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DOWNLOAD_DELAY", "nan"),
        ("CONCURRENT_REQUESTS", "-1"),
        ("ROBOTSTXT_OBEY", "no"),
        ("DOWNLOAD_TLS_MIN_VERSION", "1.3"),
        ("LOG_LEVEL", "loud"),
    ],
)
def test_invalid_value_is_reported(name, value):
    assert re.fullmatch(f"{name} must be .*, not '{value}'.", get_errors(**{name: value})[name])


def test_scrapy_command_refuses_setting_before_opening_database(tmp_path):
    settings = ("-s", "HTTPCACHE_ENABLED=1", "-s", "CONCURRENT_REQUESTS=many")
    result = run_scrapy(tmp_path, "crawl", "news", "-a", "seeds=http://127.0.0.1:1/", *settings)
    assert result.returncode == 1
    assert "HTTPCACHE_ENABLED is not supported" in result.stderr and "CONCURRENT_REQUESTS must be" in result.stderr
    assert "Traceback" not in result.stderr and not (tmp_path / "byline.db").exists()
