"""Rebuild the search index with each page's site and language, a vocabulary, and Chinese in Simplified characters."""

import sqlalchemy as sa
from alembic import op

from _byline.crawler.store.duplicates.minhash import compute_sketch, get_band_hashes
from _byline.crawler.store.search.index import IndexedTerms, format_tsvector

revision = "0007"
down_revision = "0006"

BATCH_SIZE = 200
CREATE_VOCABULARY_FUNCTION = """
    CREATE FUNCTION add_search_terms(terms tsvector) RETURNS void LANGUAGE sql SET enable_seqscan = off AS $$
        INSERT INTO page_search_terms SELECT lexeme FROM unnest(tsvector_to_array(terms)) AS lexeme
        WHERE length(lexeme) > 2 AND (SELECT 1 FROM page_search_terms WHERE term = lexeme LIMIT 1) IS NULL
    $$
"""
DDL_BY_DIALECT = {
    "sqlite": (
        "DROP TABLE page_search",
        "CREATE VIRTUAL TABLE page_search USING fts5(title, authors, text, attributes, content='', tokenize='ascii')",
        "CREATE VIRTUAL TABLE page_search_terms USING fts5vocab(page_search, 'row')",
    ),
    "postgresql": (
        "DROP INDEX ix_page_search_terms",
        "TRUNCATE page_search",
        'CREATE TABLE page_search_terms (term text COLLATE "C" NOT NULL)',
        CREATE_VOCABULARY_FUNCTION,
    ),
}
# Building the indexes last is much faster than updating them.
FINAL_POSTGRES_STATEMENTS = (
    "INSERT INTO page_search_terms SELECT DISTINCT lexeme FROM page_search, unnest(tsvector_to_array(terms)) AS lexeme "
    "WHERE length(lexeme) > 2",
    "CREATE INDEX ix_page_search_terms ON page_search USING gin (terms)",
    "CREATE INDEX ix_page_search_terms_term ON page_search_terms (term)",
)
INSERT_TSVECTOR = sa.text("INSERT INTO page_search VALUES (:id, CAST(:terms AS tsvector))")
INSERT_FTS5_ROW = sa.text(
    "INSERT INTO page_search (rowid, title, authors, text, attributes) "
    "VALUES (:id, :title, :authors, :text, :attributes)"
)
INSERT_BAND = sa.text("INSERT INTO duplicate_bands (band, page_id) VALUES (:band, :id) ON CONFLICT DO NOTHING")

pages = sa.table(
    "pages",
    *map(sa.column, ("id", "title", "text", "site", "language")),
    sa.column("authors", sa.JSON),
    sa.column("sketch", sa.LargeBinary),
)


def upgrade() -> None:
    connection = op.get_bind()
    is_postgres = connection.dialect.name == "postgresql"
    for statement in DDL_BY_DIALECT[connection.dialect.name]:
        op.execute(statement)
    last_id = 0
    query = sa.select(pages).order_by(pages.c.id).limit(BATCH_SIZE)
    while rows := connection.execute(query.where(pages.c.id > last_id)).mappings().all():
        last_id = rows[-1]["id"]
        terms_by_id = {row["id"]: IndexedTerms.from_row(row) for row in rows}
        for row in rows:
            update_sketch(connection, row, terms_by_id[row["id"]].text)
        values = [
            {"id": page_id} | ({"terms": format_tsvector(terms)} if is_postgres else terms._asdict())
            for page_id, terms in terms_by_id.items()
        ]
        connection.execute(INSERT_TSVECTOR if is_postgres else INSERT_FTS5_ROW, values)
    for statement in FINAL_POSTGRES_STATEMENTS if is_postgres else ():
        op.execute(statement)


def update_sketch(connection: sa.Connection, row: sa.RowMapping, terms: str) -> None:
    """Recompute the MinHash sketch of a page whose `terms` changed, so that later copies of it are still grouped."""
    if row["sketch"] and not terms.isascii() and (sketch := compute_sketch(terms)) and sketch != row["sketch"]:
        connection.execute(sa.update(pages).where(pages.c.id == row["id"]).values(sketch=sketch))
        connection.execute(INSERT_BAND, [{"band": band, "id": row["id"]} for band in get_band_hashes(sketch)])
