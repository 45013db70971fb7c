"""Extract the authors of a page. Rules and a NER model propose candidates, and a ranker scores them."""

from _byline.extract.authors.selection import explain_authors, extract_authors

__all__ = ["explain_authors", "extract_authors"]
