"""Tables of authors and their credits."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, ForeignKey, Index, Integer, Table, Text

from _byline.crawler.store.tables.base import IdType, UtcDateTime, metadata
from _byline.crawler.store.tables.pages import make_page_id_column

# The "C" collation makes PostgreSQL compare bytes, as SQLite does.
_KeyType = Text().with_variant(Text(collation="C"), "postgresql")

# Derived from `author_aliases`.
authors = Table(
    "authors",
    metadata,
    Column("id", IdType, primary_key=True),
    # Computed by `get_author_key`. Namesakes have the same key.
    Column("name_key", _KeyType, nullable=False, index=True),
    Column("name", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("url", Text),
    # Set by a user's merge, and when resolution joins two authors. The old id then redirects.
    Column("merged_into", IdType, ForeignKey("authors.id"), index=True),
    # These aggregates are updated on every save, so listing authors needs no aggregate query.
    Column("articles", Integer, nullable=False, server_default="0"),
    Column("sites", Integer, nullable=False, server_default="0"),
    Column("first_seen", UtcDateTime, index=True),
    Column("last_seen", UtcDateTime, index=True),
    Column("first_published", Text),
    Column("last_published", Text),
    Index(None, "articles", "last_seen"),
    Index(None, "sites", "articles"),
    # Ids must not be reused, because users refer to them.
    sqlite_autoincrement=True,
)

# One row per site, spelling, kind and profile. `identity.alias.Alias` describes `evidence` and `facts`.
author_aliases = Table(
    "author_aliases",
    metadata,
    Column("id", IdType, primary_key=True),
    # A hash of `site`, `name`, `kind` and `profile_key`.
    Column("fingerprint", BigInteger, nullable=False, unique=True),
    Column("site", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("name_key", _KeyType, nullable=False),
    Column("search_key", _KeyType, nullable=False, index=True),
    Column("kind", Text, nullable=False),
    Column("url", Text),
    Column("profile_key", Text, nullable=False),
    Column("credit_count", Integer, nullable=False),
    # NULL only inside the transaction that inserts the alias.
    Column("author_id", IdType, ForeignKey("authors.id"), index=True),
    # The author that a user's decision assigned. The alias belongs to that author or to its merge target.
    Column("pinned_author_id", IdType, ForeignKey("authors.id"), index=True),
    # The author before the last move, whose id is restored if the alias becomes separate again.
    Column("former_author_id", IdType),
    Column("is_erased", Boolean, nullable=False),
    Column("evidence", JSON, nullable=False),
    Column("facts", JSON, nullable=False),
)

# The values of `Alias.get_lookup_keys`.
author_alias_keys = Table(
    "author_alias_keys",
    metadata,
    Column("key", BigInteger, primary_key=True, autoincrement=False),
    Column(
        "alias_id",
        IdType,
        ForeignKey("author_aliases.id", ondelete="CASCADE"),
        primary_key=True,
        autoincrement=False,
        index=True,
    ),
    sqlite_with_rowid=False,
)

# The entries of `pages.authors`.
credits = Table(
    "credits",
    metadata,
    make_page_id_column(),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("alias_id", IdType, ForeignKey("author_aliases.id"), nullable=False, index=True),
    Column("source", Text, nullable=False),
    Column("confidence", Double, nullable=False),
    sqlite_with_rowid=False,
)

# The facts on crawled profile pages, for the aliases that are stored later.
profile_pages = Table(
    "profile_pages",
    metadata,
    Column("profile_key", Text, primary_key=True),
    Column("page_id", IdType, ForeignKey("pages.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("name", Text, nullable=False),
    Column("facts", JSON, nullable=False),
)

# The distinct authors of each page's credits.
page_authors = Table(
    "page_authors",
    metadata,
    make_page_id_column(),
    Column("author_id", IdType, ForeignKey("authors.id"), primary_key=True, autoincrement=False),
    Column("position", Integer, nullable=False),
    Column("source", Text, nullable=False),
    Column("confidence", Double, nullable=False),
    # The page id, or the id of the original if the page is an AMP or print copy.
    Column("article_id", IdType, nullable=False),
    # Denormalized from pages.dated, so that one index returns an author's articles in date order.
    Column("dated", UtcDateTime, nullable=False),
    # The date part of pages.published, in the publisher's time zone.
    Column("published_day", Text),
    Index(None, "author_id", "dated"),
    Index(None, "author_id", "published_day"),
    Index(None, "article_id"),
    sqlite_with_rowid=False,
)

author_sites = Table(
    "author_sites",
    metadata,
    Column("author_id", IdType, ForeignKey("authors.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    Column("site", Text, primary_key=True),
    Column("articles", Integer, nullable=False),
    Index(None, "site"),
    sqlite_with_rowid=False,
)
