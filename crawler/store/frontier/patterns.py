"""Storage of the per-pattern fetch statistics that trap detection uses."""

from dataclasses import asdict, dataclass

from sqlalchemy import Connection, bindparam, select, update

from _byline.crawler.store.db.dialects import build_upsert
from _byline.crawler.store.tables.frontier import url_patterns

_UPDATE_PATTERN = update(url_patterns).where(
    url_patterns.c.site == bindparam("site_key"), url_patterns.c.pattern == bindparam("pattern_key")
)


@dataclass(frozen=True, slots=True, kw_only=True)
class PatternState:
    """The fetch statistics of one URL pattern on one site."""

    site: str
    pattern: str
    fetch_count: int = 0
    # Fetches since the pattern last produced new content.
    consecutive_misses: int = 0
    article_count: int = 0
    last_fetched_at: float = 0.0


def load_patterns(connection: Connection, site: str) -> list[PatternState]:
    rows = connection.execute(select(url_patterns).where(url_patterns.c.site == site))
    return [PatternState(**row._mapping) for row in rows]


def save_pattern(connection: Connection, state: PatternState) -> None:
    """Update the row of `state`, or insert it if there is none."""
    row = asdict(state)
    if not connection.execute(_UPDATE_PATTERN, row | {"site_key": state.site, "pattern_key": state.pattern}).rowcount:
        connection.execute(build_upsert(connection, url_patterns).on_conflict_do_nothing(), row)
