"""The baseline crawler: a CrawlSpider with LinkExtractor, Trafilatura and SQLite."""

import sqlite3
from pathlib import Path
from typing import ClassVar
from urllib.parse import urlsplit

import trafilatura
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule


class PeerSpider(CrawlSpider):
    name = "peer"
    custom_settings: ClassVar = {
        "ROBOTSTXT_OBEY": True,
        "DOWNLOAD_DELAY": 0,
        "LOG_LEVEL": "WARNING",
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        # This middleware would download the public suffix list.
        "COOKIES_ENABLED": False,
    }

    def __init__(self, seeds):
        self.start_urls = Path(seeds).read_text().split()
        hosts = [urlsplit(url).netloc for url in self.start_urls]
        self.rules = [Rule(LinkExtractor(allow_domains=hosts), callback="store_page", follow=True)]
        super().__init__()
        self.database = sqlite3.connect("byline.db")
        self.database.executescript(
            "pragma journal_mode = wal; pragma synchronous = normal;"
            "create table pages (url text primary key, title text, author text, date text, text text)"
        )

    def store_page(self, response):
        page = trafilatura.bare_extraction(response.text, url=response.url, with_metadata=True)
        values = (page.title, page.author, page.date, page.text) if page else (None,) * 4
        with self.database:
            self.database.execute("insert or replace into pages values (?, ?, ?, ?, ?)", (response.url, *values))
