"""The Scrapy spiders. `crawler.runtime` describes the path of a request."""
