"""Scrapy settings. `-s KEY=VALUE` overrides them, within the limits of `setting_validation`."""

from _byline.crawler.process import configure_process
from _byline.crawler.protocol.content_encoding import MAX_ENCODING_COUNT
from _byline.extract.html.parser import MAX_BYTES

# This is the first byline module that the `scrapy` command imports.
configure_process()

BOT_NAME = "byline"
SPIDER_MODULES = ["_byline.crawler.spiders"]
COMMANDS_MODULE = "_byline.crawler.runtime.scrapy_commands"

# A URL or e-mail address at which site owners can contact you. It is added to the User-Agent.
BYLINE_CONTACT = None
# Seconds before the second attempt at a failed URL. The delay before the third attempt is four times as long.
BYLINE_RETRY_WAIT = 3.0
# Prometheus metrics are served when a port is set.
BYLINE_METRICS_PORT = None
BYLINE_METRICS_HOST = "127.0.0.1"

# The frontier enforces this delay per host across all workers, from the end of one response to the next request.
DOWNLOAD_DELAY = 1.0
DOWNLOAD_DELAY_JITTER = 0.0
CONCURRENT_REQUESTS_PER_DOMAIN = 8
# High enough that dozens of hosts can hang until their timeout without blocking the others.
CONCURRENT_REQUESTS = 128
REACTOR_THREADPOOL_MAXSIZE = 20
ROBOTSTXT_OBEY = True

DOWNLOAD_TIMEOUT = 30
DOWNLOAD_MAXSIZE = MAX_BYTES
DOWNLOAD_WARNSIZE = 0
COMPRESSION_MAX_ENCODINGS = MAX_ENCODING_COUNT
# A few large responses must not stall all hosts. The number of leases bounds memory instead.
RESPONSE_MAX_ACTIVE_SIZE = 0
DOWNLOAD_VERIFY_CERTIFICATES = True
DOWNLOAD_HANDLERS: dict[str, str | None] = {
    "data": None,
    "file": None,
    "ftp": None,
    "s3": None,
    "http": "_byline.crawler.downloader.handlers.PoolingHandler",
    "https": "_byline.crawler.downloader.tls.VerifyingHandler",
}
TWISTED_DNS_RESOLVER = "_byline.crawler.downloader.address_filter.FilteringResolver"
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
REFERER_ENABLED = False
# Scrapy's default Accept-Language is English, which makes some sites respond with a translation or a redirect.
DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"}

# Scrapy imports a component even to disable it, which costs 0.2 s at each start. So its default lists are replaced by
# the components that are used. The frontier handles redirects, retries, depth and robots.txt.
DOWNLOADER_MIDDLEWARES_BASE = {
    "scrapy.downloadermiddlewares.downloadtimeout.DownloadTimeoutMiddleware": 350,
    "scrapy.downloadermiddlewares.defaultheaders.DefaultHeadersMiddleware": 400,
    "scrapy.downloadermiddlewares.useragent.UserAgentMiddleware": 500,
    "_byline.crawler.downloader.browser.middleware.RenderMiddleware": 540,
    "_byline.crawler.downloader.auth.middleware.LoginMiddleware": 570,
    "_byline.crawler.downloader.compression.ContentDecodingMiddleware": 590,
    "_byline.crawler.downloader.cookies.SiteCookiesMiddleware": 700,
    "scrapy.downloadermiddlewares.httpproxy.HttpProxyMiddleware": 750,
    "_byline.crawler.downloader.address_filter.AddressFilterMiddleware": 760,
    "scrapy.downloadermiddlewares.stats.DownloaderStats": 850,
    "_byline.crawler.downloader.throttle.ThrottleMiddleware": 950,
}
DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS = True
SPIDER_MIDDLEWARES_BASE: dict[str, int] = {}
# A user's pipelines, middlewares and extensions are added to the _BASE settings, so `-s` cannot remove these by
# accident. The order values are negative, so that every user pipeline runs later and receives only stored pages.
ITEM_PIPELINES_BASE = {
    "_byline.crawler.pipelines.extraction.PageExtractionPipeline": -300,
    "_byline.crawler.pipelines.links.LinksPipeline": -200,
    "_byline.crawler.pipelines.storage.StoragePipeline": -100,
}
EXTENSIONS_BASE = {
    "scrapy.extensions.corestats.CoreStats": 0,
    "scrapy.extensions.memusage.MemoryUsage": 0,
    "scrapy.extensions.closespider.CloseSpider": 0,
    "scrapy.extensions.feedexport.FeedExporter": 0,
    "_byline.crawler.downloader.robots.RobotsExtension": 0,
    "_byline.crawler.runtime.alerts.AlertsExtension": 0,
}
# A leased URL is requested immediately, so the scheduler needs no fair queue.
SCHEDULER_PRIORITY_QUEUE = "scrapy.pqueues.ScrapyPriorityQueue"
# Each response yields one item, and Scrapy starts this many tasks for every response.
CONCURRENT_ITEMS = 1
WARN_ON_GENERATOR_RETURN_VALUE = False
FEED_EXPORT_ENCODING = "utf-8"

LOG_LEVEL = "WARNING"
# The warnings of this logger are already recorded as the URL's failure reason, and counted in the summary.
LOG_LEVELS = {
    "scrapy.core.downloader.handlers.http11": "ERROR",
}
DEFAULT_DROPITEM_LOG_LEVEL = "DEBUG"
