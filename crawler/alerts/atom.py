"""The matches of an alert as an Atom feed (RFC 4287)."""

import re
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from xml.etree.ElementTree import Element, SubElement, tostring

from _byline.crawler.store.alerts.definitions import Alert
from _byline.crawler.store.alerts.matches import Message
from _byline.crawler.store.pages.rows import parse_utc_datetime

_INVALID_XML_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def render_feed(alert: Alert, messages: Sequence[Message], *, feed_url: str, page_url: str) -> bytes:
    """Return the feed of `messages`, which are newest first. `page_url` is the console's view of `alert`."""
    feed = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    _add_element(feed, "id", uuid.uuid5(uuid.NAMESPACE_URL, page_url).urn)
    _add_element(feed, "title", f"{alert.name} · byline")
    _add_element(feed, "subtitle", alert.query)
    _add_element(
        feed, "updated", messages[0]["matched_at"] if messages else datetime.now(UTC).isoformat("T", "seconds")
    )
    SubElement(feed, "link", rel="self", href=feed_url)
    SubElement(feed, "link", href=page_url)
    for message in messages:
        entry = SubElement(feed, "entry")
        _add_element(entry, "id", f"urn:uuid:{message['id']}")
        _add_element(entry, "title", message["title"] or message["url"])
        SubElement(entry, "link", href=message["url"])
        _add_element(entry, "updated", message["matched_at"])
        if published_at := parse_utc_datetime(message["published"]):
            _add_element(entry, "published", published_at.isoformat())
        # Atom requires an author.
        for name in message["authors"] or [message["site"]]:
            _add_element(SubElement(entry, "author"), "name", name)
        _add_element(entry, "summary", message["passage"])
    document: bytes = tostring(feed, encoding="utf-8", xml_declaration=True)
    return document


def _add_element(parent: Element, tag: str, text: str) -> None:
    """Append a `tag` element. Atom's default type is "text", so a reader displays markup in `text` literally."""
    SubElement(parent, tag).text = _INVALID_XML_CHARACTERS.sub("", text)
