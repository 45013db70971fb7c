"""URL discovery: seeds, links, feeds, sitemaps and pagination."""
