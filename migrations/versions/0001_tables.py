"""The tables of release 0.1."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
DATETIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    create_tables()
    op.execute(
        """
        CREATE VIEW bylines AS
        SELECT pages.url, authors.name, authors.kind, pages.site, pages.title, pages.published, pages.published_utc
        FROM page_authors
        JOIN pages ON pages.id = page_authors.page_id
        JOIN authors ON authors.id = page_authors.author_id
        """
    )
    if op.get_bind().dialect.name == "sqlite":
        op.execute("CREATE VIRTUAL TABLE page_search USING fts5(title, authors, text, content='', tokenize='ascii')")
    else:
        op.execute(
            """
            CREATE TABLE page_search (
                page_id bigint PRIMARY KEY REFERENCES pages (id) ON DELETE CASCADE,
                terms tsvector NOT NULL
            )
            """
        )
        op.execute("CREATE INDEX ix_page_search_terms ON page_search USING gin (terms)")
        # The body is already compressed, so disable TOAST compression.
        op.execute("ALTER TABLE originals ALTER COLUMN body SET STORAGE EXTERNAL")


def create_tables() -> None:
    op.create_table(
        "authors",
        sa.Column("id", ID, nullable=False),
        sa.Column("name_key", sa.Text().with_variant(sa.Text(collation="C"), "postgresql"), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=True),
        sa.Column("merged_into", ID, nullable=True),
        sa.Column("articles", sa.Integer(), server_default="0", nullable=False),
        sa.Column("sites", sa.Integer(), server_default="0", nullable=False),
        sa.Column("first_seen", DATETIME, nullable=True),
        sa.Column("last_seen", DATETIME, nullable=True),
        sa.ForeignKeyConstraint(["merged_into"], ["authors.id"], name=op.f("fk_authors_merged_into")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_authors")),
        sa.UniqueConstraint("name_key", name=op.f("uq_authors_name_key")),
    )
    op.create_index(op.f("ix_authors_articles_last_seen"), "authors", ["articles", "last_seen"], unique=False)
    op.create_index(op.f("ix_authors_first_seen"), "authors", ["first_seen"], unique=False)
    op.create_index(op.f("ix_authors_last_seen"), "authors", ["last_seen"], unique=False)
    op.create_index(op.f("ix_authors_merged_into"), "authors", ["merged_into"], unique=False)
    op.create_index(op.f("ix_authors_sites_articles"), "authors", ["sites", "articles"], unique=False)
    op.create_table(
        "checkpoints",
        sa.Column("job", sa.Text(), nullable=False),
        sa.Column("page_id", ID, nullable=False),
        sa.PrimaryKeyConstraint("job", name=op.f("pk_checkpoints")),
    )
    op.create_table(
        "day_counts",
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("pages", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("day", "site", name=op.f("pk_day_counts")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "frontier",
        sa.Column("id", ID, nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("priority", sa.Double(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("seed", sa.Boolean(), nullable=False),
        sa.Column("depth", sa.Integer(), nullable=False),
        sa.Column("listed", sa.Boolean(), nullable=False),
        sa.Column("date", sa.Double(), nullable=True),
        sa.Column("modified", sa.Double(), nullable=True),
        sa.Column("hints", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("announced", sa.Boolean(), nullable=False),
        sa.Column("data", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("worker", sa.Text(), nullable=True),
        sa.Column("serial", sa.Integer(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("hops", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("kind", sa.Text(), nullable=True),
        sa.Column("etag", sa.Text(), nullable=True),
        sa.Column("last_modified", sa.Text(), nullable=True),
        sa.Column("visited_at", sa.Double(), nullable=True),
        sa.Column("changed_at", sa.Double(), nullable=True),
        sa.Column("interval", sa.Double(), nullable=True),
        sa.Column("due_at", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_frontier")),
        sa.UniqueConstraint("url", name=op.f("uq_frontier_url")),
    )
    op.create_index(
        "ix_frontier_due",
        "frontier",
        ["due_at"],
        unique=False,
        sqlite_where=sa.text("due_at IS NOT NULL"),
        postgresql_where=sa.text("due_at IS NOT NULL"),
    )
    op.create_index("ix_frontier_queue", "frontier", ["state", "host", "priority"], unique=False)
    op.create_table(
        "hosts",
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("top", sa.Double(), nullable=True),
        sa.Column("waiting", sa.Integer(), nullable=False),
        sa.Column("active", sa.Integer(), nullable=False),
        sa.Column("slots", sa.Integer(), nullable=False),
        sa.Column("gap", sa.Double(), nullable=False),
        sa.Column("ready_at", sa.Double(), nullable=False),
        sa.Column("retry_after", sa.Double(), nullable=False),
        sa.Column("rest_until", sa.Double(), nullable=False),
        sa.Column("streak", sa.Integer(), nullable=False),
        sa.Column("failing_since", sa.Double(), nullable=True),
        sa.Column("fetched", ID, autoincrement=False, nullable=False),
        sa.Column("errors", ID, autoincrement=False, nullable=False),
        sa.Column("last_success_at", sa.Double(), nullable=True),
        sa.Column("last_error", sa.Text(), nullable=True),
        sa.Column("last_error_at", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("host", name=op.f("pk_hosts")),
    )
    op.create_index(
        "ix_hosts_ready",
        "hosts",
        ["ready_at"],
        unique=False,
        sqlite_where=sa.text("top IS NOT NULL"),
        postgresql_where=sa.text("top IS NOT NULL"),
    )
    op.create_index(op.f("ix_hosts_site"), "hosts", ["site"], unique=False)
    op.create_index(
        "ix_hosts_top",
        "hosts",
        ["top"],
        unique=False,
        sqlite_where=sa.text("top IS NOT NULL"),
        postgresql_where=sa.text("top IS NOT NULL"),
    )
    op.create_table(
        "pages",
        sa.Column("id", ID, nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=True),
        sa.Column("language", sa.Text(), nullable=True),
        sa.Column("published", sa.Text(), nullable=True),
        sa.Column("published_utc", DATETIME, nullable=True),
        sa.Column("modified", sa.Text(), nullable=True),
        sa.Column("dated", DATETIME, nullable=False),
        sa.Column("first_fetched_at", DATETIME, nullable=False),
        sa.Column("fetched_at", DATETIME, nullable=False),
        sa.Column("changed_at", DATETIME, nullable=False),
        sa.Column("gone_at", DATETIME, nullable=True),
        sa.Column("duplicate_of", ID, nullable=True),
        sa.Column("copy_of", ID, nullable=True),
        sa.Column("noindex", sa.Boolean(), nullable=False),
        sa.Column("noarchive", sa.Boolean(), nullable=False),
        sa.Column("reviewed", sa.Boolean(), nullable=False),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.Column("flags", sa.JSON(), nullable=False),
        sa.Column("text_source", sa.Text(), nullable=True),
        sa.Column("title", sa.Text(), nullable=True),
        sa.Column("authors", sa.JSON(), nullable=False),
        sa.Column("canonical_url", sa.Text(), nullable=True),
        sa.Column("site_name", sa.Text(), nullable=True),
        sa.Column("section", sa.Text(), nullable=True),
        sa.Column("tags", sa.JSON(), nullable=False),
        sa.Column("description", sa.Text(), nullable=True),
        sa.Column("file", sa.Text(), nullable=True),
        sa.Column("sketch", sa.LargeBinary(), nullable=True),
        sa.Column("images", sa.JSON(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("comments", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_pages")),
        sa.UniqueConstraint("url", name=op.f("uq_pages_url")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_pages_changed_at"), "pages", ["changed_at"], unique=False)
    op.create_index(op.f("ix_pages_dated"), "pages", ["dated"], unique=False)
    op.create_index(
        "ix_pages_duplicate_of",
        "pages",
        ["duplicate_of"],
        unique=False,
        sqlite_where=sa.text("duplicate_of IS NOT NULL"),
        postgresql_where=sa.text("duplicate_of IS NOT NULL"),
    )
    op.create_index(op.f("ix_pages_kind_dated"), "pages", ["kind", "dated"], unique=False)
    op.create_index(op.f("ix_pages_language_dated"), "pages", ["language", "dated"], unique=False)
    op.create_index(op.f("ix_pages_site_dated"), "pages", ["site", "dated"], unique=False)
    op.create_index(
        op.f("ix_pages_site_reviewed_confidence"), "pages", ["site", "reviewed", "confidence"], unique=False
    )
    op.create_table(
        "quotas",
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("remaining", ID, autoincrement=False, nullable=False),
        sa.Column("opened_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("run", "site", name=op.f("pk_quotas")),
    )
    op.create_table(
        "robots",
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.Column("fetched_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("origin", name=op.f("pk_robots")),
    )
    op.create_table(
        "seeds",
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("given", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("url", name=op.f("pk_seeds")),
    )
    op.create_index(op.f("ix_seeds_site"), "seeds", ["site"], unique=False)
    op.create_table(
        "site_counts",
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("pages", sa.BigInteger(), nullable=False),
        sa.Column("articles", sa.BigInteger(), nullable=False),
        sa.Column("with_authors", sa.BigInteger(), nullable=False),
        sa.Column("gone", sa.BigInteger(), nullable=False),
        sa.Column("paywalled", sa.BigInteger(), nullable=False),
        sa.Column("walled", sa.BigInteger(), nullable=False),
        sa.Column("javascript", sa.BigInteger(), nullable=False),
        sa.Column("reviewed", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("site", name=op.f("pk_site_counts")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "sites",
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("paused", sa.Boolean(), nullable=False),
        sa.Column("filters", sa.JSON(none_as_null=True), nullable=True),
        sa.PrimaryKeyConstraint("site", name=op.f("pk_sites")),
    )
    op.create_table(
        "topic_terms",
        sa.Column("term", sa.Text(), nullable=False),
        sa.Column("weight", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("term", name=op.f("pk_topic_terms")),
    )
    op.create_table(
        "topics",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("threshold", sa.Double(), nullable=True),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("definition", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_topics")),
    )
    op.create_table(
        "url_patterns",
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("pattern", sa.Text(), nullable=False),
        sa.Column("fetched", sa.Integer(), nullable=False),
        sa.Column("barren", sa.Integer(), nullable=False),
        sa.Column("articles", sa.Integer(), nullable=False),
        sa.Column("tried_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("site", "pattern", name=op.f("pk_url_patterns")),
    )
    op.create_table(
        "workers",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("machine", sa.Text(), nullable=False),
        sa.Column("pid", sa.Integer(), nullable=False),
        sa.Column("command", sa.Text(), nullable=False),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.Column("seen_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_workers")),
    )
    op.create_table(
        "author_sites",
        sa.Column("author_id", ID, autoincrement=False, nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("articles", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["author_id"], ["authors.id"], name=op.f("fk_author_sites_author_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("author_id", "site", name=op.f("pk_author_sites")),
        sqlite_with_rowid=False,
    )
    op.create_index(op.f("ix_author_sites_site"), "author_sites", ["site"], unique=False)
    op.create_table(
        "corrections",
        sa.Column("page_id", ID, autoincrement=False, nullable=False),
        sa.Column("corrected_at", DATETIME, nullable=False),
        sa.Column("fields", sa.JSON(), nullable=False),
        sa.Column("confirmed", sa.JSON(), nullable=False),
        sa.Column("blocks", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["page_id"], ["pages.id"], name=op.f("fk_corrections_page_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("page_id", name=op.f("pk_corrections")),
    )
    op.create_table(
        "duplicate_bands",
        sa.Column("band", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("page_id", ID, nullable=False),
        sa.ForeignKeyConstraint(["page_id"], ["pages.id"], name=op.f("fk_duplicate_bands_page_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("band", name=op.f("pk_duplicate_bands")),
        sqlite_with_rowid=False,
    )
    op.create_index(op.f("ix_duplicate_bands_page_id"), "duplicate_bands", ["page_id"], unique=False)
    op.create_table(
        "former_urls",
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("page_id", ID, nullable=False),
        sa.ForeignKeyConstraint(["page_id"], ["pages.id"], name=op.f("fk_former_urls_page_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("url", name=op.f("pk_former_urls")),
    )
    op.create_index(op.f("ix_former_urls_page_id"), "former_urls", ["page_id"], unique=False)
    op.create_table(
        "originals",
        sa.Column("page_id", ID, autoincrement=False, nullable=False),
        sa.Column("part", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("fetched_at", DATETIME, nullable=False),
        sa.Column("content_type", sa.Text(), nullable=True),
        sa.Column("headers", sa.JSON(), nullable=False),
        sa.Column("hints", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["page_id"], ["pages.id"], name=op.f("fk_originals_page_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("page_id", "part", name=op.f("pk_originals")),
    )
    op.create_table(
        "page_authors",
        sa.Column("page_id", ID, autoincrement=False, nullable=False),
        sa.Column("author_id", ID, autoincrement=False, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.Column("article_id", ID, nullable=False),
        sa.Column("dated", DATETIME, nullable=False),
        sa.ForeignKeyConstraint(["author_id"], ["authors.id"], name=op.f("fk_page_authors_author_id")),
        sa.ForeignKeyConstraint(["page_id"], ["pages.id"], name=op.f("fk_page_authors_page_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("page_id", "author_id", name=op.f("pk_page_authors")),
        sqlite_with_rowid=False,
    )
    op.create_index(op.f("ix_page_authors_article_id"), "page_authors", ["article_id"], unique=False)
    op.create_index(op.f("ix_page_authors_author_id_dated"), "page_authors", ["author_id", "dated"], unique=False)
    op.create_table(
        "page_versions",
        sa.Column("id", ID, nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("fetched_at", DATETIME, nullable=False),
        sa.Column("title", sa.Text(), nullable=True),
        sa.Column("authors", sa.JSON(), nullable=False),
        sa.Column("published", sa.Text(), nullable=True),
        sa.Column("modified", sa.Text(), nullable=True),
        sa.Column("text_source", sa.Text(), nullable=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["url"], ["pages.url"], name=op.f("fk_page_versions_url"), onupdate="CASCADE", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_page_versions")),
    )
    op.create_index(op.f("ix_page_versions_url_fetched_at"), "page_versions", ["url", "fetched_at"], unique=False)
    op.create_table(
        "topic_pages",
        sa.Column("id", ID, nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("relevance", sa.Double(), nullable=False),
        sa.Column("on_topic", sa.Boolean(), nullable=False),
        sa.Column("category", sa.Text(), nullable=True),
        sa.Column("mark", sa.Boolean(), nullable=True),
        sa.Column("read_at", DATETIME, nullable=True),
        sa.Column("script", sa.Text(), nullable=False),
        sa.Column("link", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["url"], ["pages.url"], name=op.f("fk_topic_pages_url"), onupdate="CASCADE", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_topic_pages")),
        sa.UniqueConstraint("url", name=op.f("uq_topic_pages_url")),
    )
    op.create_index(op.f("ix_topic_pages_category"), "topic_pages", ["category"], unique=False)
    op.create_index(op.f("ix_topic_pages_mark_id"), "topic_pages", ["mark", "id"], unique=False)
    op.create_index(op.f("ix_topic_pages_on_topic_id"), "topic_pages", ["on_topic", "id"], unique=False)
