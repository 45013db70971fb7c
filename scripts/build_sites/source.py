"""The source of a generated site: its settings and posts."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, kw_only=True)
class Post:
    """One post. `markdown` is its body, and `text` is the main text that extraction should return."""

    slug: str
    title: str
    author: str
    published: datetime
    category: str
    tags: list[str]
    markdown: str
    text: str


@dataclass(frozen=True, kw_only=True)
class Site:
    """The input of a site generator."""

    url: str
    title: str
    language: str
    owner: str
    posts: list[Post]
    posts_per_page: int = 5
    # The URL path of a post, with the fields {slug}, {year} and {month}.
    post_path: str = "{slug}/"
    tag_directory: str = "tag"
    category_directory: str = "category"
