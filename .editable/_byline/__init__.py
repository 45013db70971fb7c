"""The private parent package of `crawler`, `extract`, `models` and `migrations`. The public API is `byline`."""
