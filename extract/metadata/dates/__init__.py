"""Date parsing, and selection of the published and modified times of a page."""
