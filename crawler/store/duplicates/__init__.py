"""Near-duplicate and URL variant detection."""
