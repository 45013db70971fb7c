"""Add credits and aliases, allow namesakes in `authors`, and give `bylines` one row per author and article.

The checkpoint "resolve_authors" makes env.py create the credits after the last revision.
"""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
DATETIME = sa.DateTime(timezone=True)
KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
CREATE_BYLINES_VIEW = """
    CREATE VIEW bylines AS
    SELECT pages.url, authors.name, authors.kind, pages.site, pages.title, pages.published, pages.published_utc,
        page_authors.author_id, page_authors.confidence
    FROM page_authors
    JOIN pages ON pages.id = page_authors.page_id
    JOIN authors ON authors.id = page_authors.author_id
    WHERE page_authors.page_id = page_authors.article_id OR NOT EXISTS (
        SELECT 1 FROM page_authors AS other
        WHERE other.article_id = page_authors.article_id AND other.author_id + 0 = page_authors.author_id
            AND (other.page_id = other.article_id OR other.page_id < page_authors.page_id)
    )
"""


def upgrade() -> None:
    op.execute("DROP VIEW bylines")
    op.execute("DELETE FROM page_authors")
    op.execute("DELETE FROM author_sites")
    if op.get_bind().dialect.name == "sqlite":
        recreate_sqlite_authors()
    else:
        op.drop_constraint("uq_authors_name_key", "authors")
        op.execute("UPDATE authors SET articles = 0, sites = 0, first_seen = NULL, last_seen = NULL")
    create_index("authors", "name_key")
    op.add_column("authors", sa.Column("first_published", sa.Text))
    op.add_column("authors", sa.Column("last_published", sa.Text))
    op.add_column("page_authors", sa.Column("published_day", sa.Text))
    create_index("page_authors", "author_id", "published_day")
    op.add_column("pages", sa.Column("canonical_rank", sa.Integer, nullable=False, server_default="0"))
    op.execute("CREATE INDEX ix_pages_copy_of ON pages (copy_of) WHERE copy_of IS NOT NULL")
    create_tables()
    op.execute(CREATE_BYLINES_VIEW)
    op.execute("INSERT INTO checkpoints (job, page_id) VALUES ('resolve_authors', 0)")


def create_index(table_name: str, *column_names: str) -> None:
    op.create_index(op.f(f"ix_{table_name}_{'_'.join(column_names)}"), table_name, list(column_names))


def recreate_sqlite_authors() -> None:
    """Recreate `authors` with AUTOINCREMENT and without its unique key. SQLite can alter neither."""
    columns = "id, name_key, name, kind, url, merged_into"
    op.execute(f"CREATE TABLE old_authors AS SELECT {columns} FROM authors")
    op.drop_table("authors")
    op.create_table(
        "authors",
        sa.Column("id", ID, primary_key=True),
        sa.Column("name_key", KEY, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("url", sa.Text),
        sa.Column("merged_into", ID, sa.ForeignKey("authors.id")),
        sa.Column("articles", sa.Integer, nullable=False, server_default="0"),
        sa.Column("sites", sa.Integer, nullable=False, server_default="0"),
        sa.Column("first_seen", DATETIME),
        sa.Column("last_seen", DATETIME),
        sqlite_autoincrement=True,
    )
    for column_names in ("merged_into", "first_seen", "last_seen", "articles last_seen", "sites articles"):
        create_index("authors", *column_names.split())
    op.execute(f"INSERT INTO authors ({columns}) SELECT {columns} FROM old_authors")
    op.drop_table("old_authors")


def create_tables() -> None:
    op.create_table(
        "author_aliases",
        sa.Column("id", ID, primary_key=True),
        sa.Column("fingerprint", sa.BigInteger, nullable=False, unique=True),
        sa.Column("site", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("name_key", KEY, nullable=False),
        sa.Column("search_key", KEY, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("url", sa.Text),
        sa.Column("profile_key", sa.Text, nullable=False),
        sa.Column("credit_count", sa.Integer, nullable=False),
        sa.Column("author_id", ID, sa.ForeignKey("authors.id")),
        sa.Column("pinned_author_id", ID, sa.ForeignKey("authors.id")),
        sa.Column("former_author_id", ID),
        sa.Column("is_erased", sa.Boolean, nullable=False),
        sa.Column("evidence", sa.JSON, nullable=False),
        sa.Column("facts", sa.JSON, nullable=False),
    )
    op.create_table(
        "author_alias_keys",
        sa.Column("key", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column(
            "alias_id",
            ID,
            sa.ForeignKey("author_aliases.id", ondelete="CASCADE"),
            primary_key=True,
            autoincrement=False,
        ),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "credits",
        sa.Column("page_id", ID, sa.ForeignKey("pages.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
        sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("alias_id", ID, sa.ForeignKey("author_aliases.id"), nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("confidence", sa.Double, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "profile_pages",
        sa.Column("profile_key", sa.Text, primary_key=True),
        sa.Column("page_id", ID, sa.ForeignKey("pages.id", ondelete="CASCADE"), nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("facts", sa.JSON, nullable=False),
    )
    for column_name in ("search_key", "author_id", "pinned_author_id"):
        create_index("author_aliases", column_name)
    create_index("author_alias_keys", "alias_id")
    create_index("credits", "alias_id")
    create_index("profile_pages", "page_id")
