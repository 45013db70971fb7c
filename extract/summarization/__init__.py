"""Term extraction, keyword extraction and summarization for a single page. No corpus or database is required."""
