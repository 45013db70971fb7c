"""Relevance scoring, lexicon expansion, link ranking and categorization for topic crawls."""
