"""Confirmation of responses that contradict what is stored: other content, another charset, or a new redirect."""

from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, delete, select

from _byline.crawler.store.db.dialects import build_upsert
from _byline.crawler.store.db.sanitization import sanitize_value
from _byline.crawler.store.pages.comparison import compute_containment, get_invariant_words
from _byline.crawler.store.tables.anomalies import anomalies
from _byline.extract.page import Page

# Maintenance pages, expired domains and bad deployments are usually fixed within a day.
CONFIRMATION_SECONDS = 86400.0
# A user who requests this many `recrawl --all` runs need not wait for the confirmation period.
CONFIRMATION_RUN_COUNT = 3
_SAMPLE_LENGTH = 1200
# A fault of a whole site affects consecutive requests, so only the latest anomalies of the site are compared.
_MAX_COMPARED_ANOMALIES = 10
# Error pages differ by a request id or a sentence. Fewer words than the minimum are equal by chance.
_MIN_SHARED_CONTAINMENT = 0.7
_MIN_SHARED_WORDS = 3

_SELECT_BY_URL = select(anomalies).where(anomalies.c.url == bindparam("url"))
_DELETE_BY_URL = delete(anomalies).where(anomalies.c.url == bindparam("url"))
_SELECT_LATEST = (
    select(anomalies.c.url, anomalies.c.final_url, anomalies.c.sample)
    .where(anomalies.c.site == bindparam("site"))
    .order_by(anomalies.c.last_seen_at.desc())
    .limit(_MAX_COMPARED_ANOMALIES)
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Anomaly:
    """One unexpected response. See the `anomalies` table for the meaning of the fields."""

    url: str
    site: str
    signature: str
    final_url: str
    seen_at: float
    page: Page | None = None
    forced_run_id: str | None = None


def record_anomaly(
    connection: Connection,
    anomaly: Anomaly,
    *,
    can_confirm: bool = True,
    confirmation_seconds: float = CONFIRMATION_SECONDS,
) -> bool:
    """Store `anomaly`, and return True if it has persisted for `confirmation_seconds` or for enough forced runs.

    With `can_confirm=False`, the confirmation period restarts.
    """
    row = connection.execute(_SELECT_BY_URL, {"url": anomaly.url}).first()
    first_seen_at, run_count, run_id = anomaly.seen_at, 0, None
    if can_confirm and row is not None and row.signature == anomaly.signature:
        first_seen_at, run_count, run_id = row.first_seen_at, row.forced_run_count, row.forced_run_id
    if can_confirm and anomaly.forced_run_id not in (None, run_id):
        run_count, run_id = run_count + 1, anomaly.forced_run_id
    values = {
        "site": anomaly.site,
        "signature": anomaly.signature,
        "final_url": anomaly.final_url,
        "first_seen_at": first_seen_at,
        "last_seen_at": anomaly.seen_at,
        "forced_run_count": run_count,
        "forced_run_id": run_id,
        "sample": sanitize_value(_get_sample(anomaly.page)) if anomaly.page else "",
    }
    statement = build_upsert(connection, anomalies).values(url=anomaly.url, **values)
    connection.execute(statement.on_conflict_do_update(index_elements=["url"], set_=values))
    return anomaly.seen_at - first_seen_at >= confirmation_seconds or run_count >= CONFIRMATION_RUN_COUNT


def delete_anomaly(connection: Connection, url: str) -> None:
    connection.execute(_DELETE_BY_URL, {"url": url})


def is_shared_content(connection: Connection, url: str, site: str, page: Page) -> bool:
    """Return True if `page`, the response to a request for `url`, was also served in place of another page of `site`.

    Redirects to `url` do not count, because its content is its own.
    """
    return any(
        url not in (row.url, row.final_url) and _is_same_sample(_get_sample(page), row.sample, f"{url} {row.url}")
        for row in connection.execute(_SELECT_LATEST, {"site": site}).all()
    )


def _get_sample(page: Page) -> str:
    return f"{page.title or ''}\n{page.text[:_SAMPLE_LENGTH]}"


def _is_same_sample(first_sample: str, second_sample: str, urls: str) -> bool:
    if max(len(first_sample), len(second_sample)) > 2 * min(len(first_sample), len(second_sample)):
        return False
    first_words, second_words = get_invariant_words(first_sample, urls), get_invariant_words(second_sample, urls)
    return len(first_words) >= _MIN_SHARED_WORDS and (
        compute_containment(first_words, second_words) >= _MIN_SHARED_CONTAINMENT
    )
