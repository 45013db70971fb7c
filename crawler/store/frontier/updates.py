"""Typed changes to a frontier row."""

from dataclasses import dataclass
from enum import Enum
from typing import Any

from _byline.crawler.store.tables.frontier import FrontierState


class Unchanged(Enum):
    """Type of `UNCHANGED`."""

    UNCHANGED = "unchanged"


# Marks a column that an update does not write. None cannot do that, because it sets the column to NULL.
UNCHANGED = Unchanged.UNCHANGED


@dataclass(frozen=True, slots=True, kw_only=True)
class FrontierUpdate:
    """New column values for one frontier row. See the `frontier` table for the meaning of each field."""

    state: FrontierState
    reason: str | Unchanged | None = UNCHANGED
    host: str | Unchanged = UNCHANGED
    redirect_chain: list[tuple[int, str]] | Unchanged | None = UNCHANGED
    attempts: int | Unchanged = UNCHANGED
    due_at: float | Unchanged | None = UNCHANGED
    priority: float | Unchanged = UNCHANGED
    role: str | Unchanged = UNCHANGED
    kind: str | Unchanged = UNCHANGED
    depth: int | Unchanged = UNCHANGED
    listed: bool | Unchanged = UNCHANGED
    date: float | Unchanged | None = UNCHANGED
    modified: float | Unchanged | None = UNCHANGED
    hints: dict[str, Any] | Unchanged | None = UNCHANGED
    data: Any = UNCHANGED
    modification_pending: bool | Unchanged = UNCHANGED
    feed_site: str | Unchanged | None = UNCHANGED
    etag: str | Unchanged | None = UNCHANGED
    last_modified: str | Unchanged | None = UNCHANGED
    visited_at: float | Unchanged | None = UNCHANGED
    changed_at: float | Unchanged | None = UNCHANGED
    interval: float | Unchanged | None = UNCHANGED
    unavailable_since: float | Unchanged | None = UNCHANGED

    def to_row(self) -> dict[str, Any]:
        """Return the columns to write, by name."""
        return {name: value for name in self.__slots__ if (value := getattr(self, name)) is not UNCHANGED}
