"""Selection of the published and modified timestamps, in the publisher's UTC offset."""

from datetime import date, timedelta

from _byline.extract.document import Document
from _byline.extract.metadata.dates.candidates import DateCandidate
from _byline.extract.metadata.dates.filters import TYPICAL_DATELINE_DISTANCE
from _byline.extract.metadata.dates.mentions import DateMention, DateRole
from _byline.extract.metadata.dates.scanner import DateFormat
from _byline.extract.metadata.dates.timestamp import Timestamp, infer_utc_offset

# Daylight saving time changes the offset, so one timestamp's offset is applied only to timestamps close to it.
MAX_OFFSET_REUSE_INTERVAL = timedelta(days=7)


def select_published_timestamp(candidate: DateCandidate, mentions: list[DateMention]) -> Timestamp:
    """Return the most precise timestamp for the day of `candidate`. `mentions` may supply the UTC offset."""
    day_mentions = [mention for mention in candidate.mentions if mention.role != DateRole.MODIFIED]
    preferred = sorted(day_mentions or candidate.mentions, key=lambda mention: mention.role != DateRole.PUBLISHED)
    return _select_most_precise(candidate.day, preferred, mentions)


def select_modified_timestamp(
    mentions: list[DateMention], published: Timestamp | None, dateline_blocks: set[int]
) -> Timestamp | None:
    """Return the modification time in `mentions` that is not before `published`, or None.

    A visible date must be near one of `dateline_blocks`: the blocks of the headline and of the publication date.
    """
    modifications = [
        mention
        for mention in mentions
        if mention.role == DateRole.MODIFIED
        and mention.match.format != DateFormat.NO_DAY
        and (
            mention.block < 0
            or any(abs(mention.block - block) <= TYPICAL_DATELINE_DISTANCE for block in dateline_blocks)
        )
        and not (published and _is_before(mention.original_utc or mention.timestamp, published))
    ]
    if not modifications:
        return None
    timestamp = _select_most_precise(modifications[0].day, modifications, mentions)
    if timestamp.offset_minutes == 0 and published and published.offset_minutes:
        return timestamp.convert_to_offset(published.offset_minutes)
    return timestamp


def select_published_month(document: Document, mentions: list[DateMention], headline_block: int) -> str | None:
    """Return "YYYY-MM" if the publication date in `mentions` has no day, otherwise None."""
    for mention in mentions:
        if mention.match.format == DateFormat.NO_DAY and mention.role != DateRole.MODIFIED:
            block = mention.block
            is_dateline = (
                0 < block - headline_block <= TYPICAL_DATELINE_DISTANCE and len(document.dom.block_texts[block]) < 60
            )
            if (block < 0 or is_dateline) and (mention.role == DateRole.PUBLISHED or document.scores.date[block] > 0.5):
                return mention.timestamp.isoformat()[:7]
    return None


def _is_before(timestamp: Timestamp, other: Timestamp) -> bool:
    if (
        timestamp != other
        and timestamp.offset_minutes is not None
        and other.offset_minutes is not None
        and abs(timestamp.day - other.day).days < 3
    ):
        return timestamp.to_utc_datetime() < other.to_utc_datetime() - timedelta(minutes=1)
    return timestamp.day < other.day


def _select_most_precise(
    day: date, preferred_mentions: list[DateMention], all_mentions: list[DateMention]
) -> Timestamp:
    timestamps = [mention.original_utc or mention.timestamp for mention in preferred_mentions]
    timed = [timestamp for timestamp in timestamps if timestamp.day == day and timestamp.time_of_day]
    # Midnight is usually a default that software appended to a date.
    timed.sort(
        key=lambda timestamp: timestamp.time_of_day.startswith("00:00") and timestamp.time_of_day[6:] in ("", "00")
    )
    if with_offset := next((timestamp for timestamp in timed if timestamp.offset_minutes), None):
        return with_offset
    for utc in (timestamp for timestamp in timestamps if timestamp.offset_minutes == 0):
        # A visible time without a zone and the same instant in UTC together determine the publisher's offset.
        for local in (timestamp for timestamp in timed if timestamp.offset_minutes is None):
            if minutes := infer_utc_offset(local, utc):
                return utc.convert_to_offset(minutes)
        for other in (mention.timestamp for mention in all_mentions):
            if (
                other.offset_minutes
                and abs(other.day - day) <= MAX_OFFSET_REUSE_INTERVAL
                and utc.convert_to_offset(other.offset_minutes).day == day
            ):
                return utc.convert_to_offset(other.offset_minutes)
    return next(
        (timestamp for timestamp in timed if timestamp.offset_minutes == 0), timed[0] if timed else Timestamp(day)
    )
