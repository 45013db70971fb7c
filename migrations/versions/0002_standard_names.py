"""Rename the undocumented columns, frontier states and page kinds, and remove punctuation from author keys."""

import unicodedata
from collections import defaultdict

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

COLUMN_RENAMES = {
    "frontier": {"announced": "modification_pending", "serial": "lease_number", "hops": "redirect_chain"},
    "hosts": {
        "top": "max_priority",
        "waiting": "waiting_count",
        "active": "active_count",
        "gap": "delay_seconds",
        "rest_until": "suspended_until",
        "streak": "consecutive_failures",
        "fetched": "success_count",
        "errors": "error_count",
    },
    "quotas": {"opened_at": "created_at"},
    "seeds": {"given": "user_supplied"},
    "site_counts": {"walled": "interstitial"},
    "topic_pages": {"read_at": "vectorized_at"},
    "url_patterns": {
        "fetched": "fetch_count",
        "barren": "consecutive_misses",
        "articles": "article_count",
        "tried_at": "last_fetched_at",
    },
    "workers": {"seen_at": "heartbeat_at"},
}
STATE_RENAMES = {"held": "filtered", "cut": "trap"}

frontier = sa.table("frontier", sa.column("id"), sa.column("state"), sa.column("kind"), sa.column("data", sa.JSON))
authors = sa.table("authors", *map(sa.column, ("id", "name_key", "name", "merged_into", "articles")))

MOVE_CREDITS = (
    "UPDATE page_authors SET author_id = :target WHERE author_id = :source "
    "AND page_id NOT IN (SELECT page_id FROM page_authors WHERE author_id = :target)",
    "DELETE FROM page_authors WHERE author_id = :source",
    "DELETE FROM author_sites WHERE author_id IN (:source, :target)",
    "INSERT INTO author_sites (author_id, site, articles) "
    "SELECT author_id, site, count(DISTINCT article_id) FROM page_authors JOIN pages ON pages.id = page_id "
    "WHERE author_id = :target GROUP BY author_id, site",
    "UPDATE authors SET (articles, first_seen, last_seen) = "
    "(SELECT count(DISTINCT article_id), min(dated), max(dated) FROM page_authors WHERE author_id = :target), "
    "sites = (SELECT count(*) FROM author_sites WHERE author_id = :target), "
    "url = coalesce(url, (SELECT url FROM authors WHERE id = :source)) WHERE id = :target",
)


def upgrade() -> None:
    rename_columns()
    rename_frontier_values()
    rename_sitemap_data_key()
    recompute_author_keys()


def rename_columns() -> None:
    """Apply `COLUMN_RENAMES` without copying tables, and recreate the partial indexes on `hosts`."""
    op.drop_index("ix_hosts_ready")
    op.drop_index("ix_hosts_top")
    for table_name, renames in COLUMN_RENAMES.items():
        for old_name, new_name in renames.items():
            op.execute(f"ALTER TABLE {table_name} RENAME COLUMN {old_name} TO {new_name}")
    op.execute("CREATE INDEX ix_hosts_ready ON hosts (ready_at) WHERE max_priority IS NOT NULL")
    op.execute("CREATE INDEX ix_hosts_max_priority ON hosts (max_priority) WHERE max_priority IS NOT NULL")


def rename_frontier_values() -> None:
    for old_state, new_state in STATE_RENAMES.items():
        op.execute(frontier.update().where(frontier.c.state == old_state).values(state=new_state))
    op.execute(frontier.update().where(frontier.c.kind == "front").values(kind="home_page"))


def rename_sitemap_data_key() -> None:
    """Rename "home" to "declaring_site" in the `data` of sitemaps that are hosted on another site."""
    connection = op.get_bind()
    query = sa.select(frontier.c.id, frontier.c.data).where(frontier.c.data["home"].as_string().is_not(None))
    for row_id, data in connection.execute(query).all():
        data["declaring_site"] = data.pop("home")
        connection.execute(frontier.update().where(frontier.c.id == row_id).values(data=data))


def make_author_key(name: str) -> str:
    """Return the author key of `name` as of this revision, or "" if it has no letter or digit."""
    folded = unicodedata.normalize("NFKC", name).casefold().translate(str.maketrans("ı", "i", "\u0307"))
    return "".join(character for character in folded if unicodedata.category(character)[0] in "LMN")[:500]


def recompute_author_keys() -> None:
    """Rewrite `authors.name_key`, and combine the authors whose keys become equal ("J.R. Smith", "JR Smith").

    Corrections and page versions store names, not keys, so they need no change.
    """
    old_keys = {}
    ids_by_key = defaultdict(list)
    for row in op.get_bind().execute(sa.select(authors).order_by(authors.c.articles.desc(), authors.c.id)):
        old_keys[row.id] = row.name_key
        ids_by_key[make_author_key(row.name) or row.name_key].append(row.id)
    for key, (author_id, *duplicate_ids) in ids_by_key.items():
        for duplicate_id in duplicate_ids:
            author_id = combine_authors(author_id, duplicate_id, key)
        if old_keys[author_id] != key:
            set_author_key(author_id, key)


def combine_authors(author_id: int, duplicate_id: int, key: str) -> int:
    """Reduce two authors with the same `key` to one without undoing a merge. Return the id that keeps the key."""
    target_id, duplicate_target_id = find_merge_target(author_id), find_merge_target(duplicate_id)
    if target_id == duplicate_target_id:
        if duplicate_id == target_id:
            author_id, duplicate_id = duplicate_id, author_id
        delete_author(duplicate_id, replacement_id=get_merged_into(duplicate_id))
    elif target_id != author_id and duplicate_target_id != duplicate_id:
        # They are merged into different authors. Both merges stay, but only one row can receive new credits.
        set_author_key(duplicate_id, f"{key}#{duplicate_id}")
    else:
        if duplicate_target_id != duplicate_id:
            author_id, duplicate_id, target_id = duplicate_id, author_id, duplicate_target_id
        for statement in MOVE_CREDITS:
            op.get_bind().execute(sa.text(statement), {"source": duplicate_id, "target": target_id})
        delete_author(duplicate_id, replacement_id=author_id)
    return author_id


def get_merged_into(author_id: int) -> int | None:
    merged_into: int | None = op.get_bind().scalar(sa.select(authors.c.merged_into).where(authors.c.id == author_id))
    return merged_into


def find_merge_target(author_id: int) -> int:
    """Return the id at the end of the merge chain that starts at `author_id`."""
    while (merged_into := get_merged_into(author_id)) is not None:
        author_id = merged_into
    return author_id


def set_author_key(author_id: int, key: str) -> None:
    op.execute(authors.update().where(authors.c.id == author_id).values(name_key=key))


def delete_author(author_id: int, *, replacement_id: int | None) -> None:
    """Delete an author without credits. The authors that were merged into it now point to `replacement_id`."""
    op.execute(authors.update().where(authors.c.merged_into == author_id).values(merged_into=replacement_id))
    op.execute(authors.delete().where(authors.c.id == author_id))
