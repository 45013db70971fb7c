"""Crawl decisions: which URLs to fetch, at what rate and when. This package imports neither Scrapy nor Twisted."""
