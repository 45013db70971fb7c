"""The topic definition and per-page relevance."""
