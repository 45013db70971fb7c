"""DDL that SQLAlchemy tables cannot express: the `bylines` view and each dialect's full-text index."""

# A copy has a row only for an author whom neither the original nor an earlier copy credits.
_CREATE_BYLINES_VIEW = """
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
# The vocabulary allows duplicates, because a unique index would make concurrent workers wait for each other. Terms of
# up to two characters, which include all bigrams, are not word forms. Without `enable_seqscan`, a plan made while the
# table was small would scan it once for each term.
_CREATE_VOCABULARY_FUNCTION = """
    CREATE FUNCTION add_search_terms(terms tsvector) RETURNS void LANGUAGE sql SET enable_seqscan = off AS $$
        INSERT INTO page_search_terms SELECT lexeme FROM unnest(tsvector_to_array(terms)) AS lexeme
        WHERE length(lexeme) > 2 AND (SELECT 1 FROM page_search_terms WHERE term = lexeme LIMIT 1) IS NULL
    $$
"""

DDL_BY_DIALECT = {
    "sqlite": (
        _CREATE_BYLINES_VIEW,
        "CREATE VIRTUAL TABLE page_search USING fts5(title, authors, text, attributes, content='', tokenize='ascii')",
        "CREATE VIRTUAL TABLE page_search_terms USING fts5vocab(page_search, 'row')",
    ),
    "postgresql": (
        _CREATE_BYLINES_VIEW,
        "CREATE TABLE page_search "
        "(page_id bigint PRIMARY KEY REFERENCES pages (id) ON DELETE CASCADE, terms tsvector NOT NULL)",
        "CREATE INDEX ix_page_search_terms ON page_search USING gin (terms)",
        'CREATE TABLE page_search_terms (term text COLLATE "C" NOT NULL)',
        "CREATE INDEX ix_page_search_terms_term ON page_search_terms (term)",
        _CREATE_VOCABULARY_FUNCTION,
        # The body is already compressed, so disable TOAST compression.
        "ALTER TABLE originals ALTER COLUMN body SET STORAGE EXTERNAL",
    ),
}
