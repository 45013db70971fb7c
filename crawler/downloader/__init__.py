"""Extensions of Scrapy's downloader and of Twisted: middlewares, download handlers and the DNS resolver."""
