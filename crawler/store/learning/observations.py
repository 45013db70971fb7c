"""Queries on the observations and profiles of sites."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import Connection, Executable, Row, bindparam, delete, exists, func, literal_column, select, update

from _byline.crawler.store.db.dialects import build_upsert
from _byline.crawler.store.tables.frontier import frontier
from _byline.crawler.store.tables.learning import ObservationState, site_observations, site_profiles
from _byline.crawler.store.tables.pages import pages
from _byline.extract.site import SiteEvidence

if TYPE_CHECKING:
    from _byline.extract.site.profile import UrlList

# A literal, because SQLite uses a partial index only if the statement contains its predicate.
_IS_UNSETTLED = site_observations.c.state != literal_column("'settled'")
_SELECT_PROFILE = select(site_profiles.c.profile).where(site_profiles.c.site == bindparam("site"))
_upserts_by_dialect: dict[str, Executable] = {}


class ObservationRow(NamedTuple):
    """A stored observation, with the kind of URL list that names its page."""

    page_id: int
    state: ObservationState
    evidence: SiteEvidence
    url_list: UrlList | None


def save_observation(connection: Connection, page_id: int, site: str, evidence: SiteEvidence) -> None:
    """Store `evidence` as pending. Nothing is written if page `page_id` already has the same evidence."""
    if connection.dialect.name not in _upserts_by_dialect:
        statement, columns = build_upsert(connection, site_observations), site_observations.c
        new = statement.excluded
        _upserts_by_dialect[connection.dialect.name] = statement.on_conflict_do_update(
            index_elements=["page_id"],
            set_={name: new[name] for name in ("site", "observed_at", "state", "decision", "observation")},
            where=(columns.observation != new.observation) | (columns.decision != new.decision),
        )
    row = {"page_id": page_id, "site": site, "observed_at": datetime.now(UTC), "state": "pending"}
    connection.execute(_upserts_by_dialect[connection.dialect.name], row | evidence._asdict())


def lock_observations(connection: Connection, site: str) -> list[ObservationRow]:
    """Lock the observations of `site` for writing, and return them, newest first."""
    query = (
        select(*site_observations.c["page_id", "state", "observation", "decision"], *frontier.c["listed", "hints"])
        .select_from(site_observations.join(pages).outerjoin(frontier, frontier.c.url == pages.c.url))
        .where(site_observations.c.site == site)
        .order_by(site_observations.c.observed_at.desc(), site_observations.c.page_id.desc())
        .with_for_update(of=site_observations)
    )
    return [
        ObservationRow(page_id, state, SiteEvidence(observation, decision), _get_url_list(is_listed, hints))
        for page_id, state, observation, decision, is_listed, hints in connection.execute(query)
    ]


def _get_url_list(is_listed: bool | None, hints: dict[str, Any] | None) -> UrlList | None:
    """Return "feed" for an entry with a title, as in a feed or a news sitemap, and "sitemap" for any other entry."""
    return "feed" if hints and hints["title"] else "sitemap" if is_listed else None


def set_observation_state(connection: Connection, page_ids: Sequence[int], state: ObservationState) -> None:
    if page_ids:
        connection.execute(
            update(site_observations).where(site_observations.c.page_id.in_(page_ids)).values(state=state)
        )


def delete_observations(connection: Connection, page_ids: Sequence[int]) -> None:
    if page_ids:
        connection.execute(delete(site_observations).where(site_observations.c.page_id.in_(page_ids)))


def list_unsettled_sites(connection: Connection) -> Sequence[Row[str, int, int]]:
    """Return each site that has pending or stale observations, with its counts of pending and of all observations."""
    site, others = site_observations.c.site, site_observations.alias()
    total_count = select(func.count()).where(others.c.site == site).scalar_subquery()
    query = select(site, func.count().filter(site_observations.c.state == "pending"), total_count)
    return connection.execute(query.where(_IS_UNSETTLED).group_by(site)).all()


def list_stale_pages(connection: Connection, site: str, limit: int) -> Sequence[Row[int, str, datetime]]:
    """Return the id, URL and fetch time of stale pages of `site`, in random order, so that workers share them."""
    query = select(*pages.c["id", "url", "fetched_at"]).join(site_observations)
    query = query.where(site_observations.c.site == site, _IS_UNSETTLED, site_observations.c.state == "stale")
    return connection.execute(query.order_by(func.random()).limit(limit)).all()


def load_profile(connection: Connection, site: str) -> bytes | None:
    """Return the serialized profile of `site`, or None if it has none."""
    profile: bytes | None = connection.scalar(_SELECT_PROFILE, {"site": site})
    return profile


def save_profile(connection: Connection, site: str, profile: bytes | None) -> None:
    """Replace the serialized profile of `site`, or delete it if `profile` is None."""
    connection.execute(delete(site_profiles).where(site_profiles.c.site == site))
    if profile:
        connection.execute(site_profiles.insert(), {"site": site, "profile": profile})


def delete_orphaned_profiles(connection: Connection) -> None:
    """Delete the profiles of the sites whose pages were all deleted."""
    connection.execute(delete(site_profiles).where(~exists().where(site_observations.c.site == site_profiles.c.site)))
