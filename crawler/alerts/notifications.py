"""Delivery of a message by e-mail or chat, through Apprise."""

import logging
import re
from typing import TYPE_CHECKING

from _byline.crawler.errors import CrawlerError
from _byline.crawler.extras import require_extra
from _byline.crawler.store.alerts.matches import Message
from _byline.crawler.store.alerts.outbox import DeliveryFailure
from _byline.crawler.terminal import sanitize_for_terminal

if TYPE_CHECKING:
    from apprise import Apprise

# Chat services turn @everyone, <@123>, <!channel> and <https://host|label> into mentions and links, even in plain text.
_CHAT_MARKUP = re.compile(r"<(?=[!@#]|\w+:)|(?<![^\W_])@(?=\S)")
_MENTION_IN_URL = re.compile(r"@(?=everyone|here|channel|room|all)", re.IGNORECASE)
_ZERO_WIDTH_SPACE = "\u200b"


def create_notifier(url: str) -> Apprise:
    """Return an Apprise instance for `url`. Raise CrawlerError if the extra is missing or `url` is invalid."""
    require_extra("notify", "Delivery by e-mail or chat")
    import apprise

    # Apprise's log records quote URLs and tokens.
    logging.getLogger("apprise").propagate = False
    # Without async_mode, Apprise sends in the calling thread.
    notifier = apprise.Apprise(asset=apprise.AppriseAsset(app_id="byline", app_desc="byline", async_mode=False))
    if not notifier.add([url]):
        raise CrawlerError(
            "The notification URL is not a valid Apprise URL, such as mailtos://USER:PASSWORD@HOST?to=ADDRESS."
        )
    return notifier


class NotificationSender:
    """Sends messages to the Apprise `url`."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._notifier: Apprise | None = None

    def send_message(self, message: Message, secret: str | None) -> DeliveryFailure | None:
        """Send `message` as plain text. Return None if the service accepted it. `secret` applies only to webhooks."""
        try:
            self._notifier = self._notifier or create_notifier(self._url)
        except CrawlerError as error:
            return DeliveryFailure(str(error))
        details = filter(None, (", ".join(message["authors"]), (message["published"] or "")[:10], message["site"]))
        title = _to_plain_line(message["title"] or "(no title)")
        lines = (
            title,
            _to_plain_line(" · ".join(details)),
            _MENTION_IN_URL.sub("%40", message["url"]),
            "",
            _to_plain_line(message["passage"]),
            "",
            f"Message {message['id']}",
        )
        # With body_format, Apprise escapes the text for a service that takes HTML or Markdown.
        if self._notifier.notify("\n".join(lines), f"{message['alert']}: {title}", body_format="text"):
            return None
        return DeliveryFailure("the service is unreachable or refused the message")

    def close(self) -> None:
        self._notifier = None


def _to_plain_line(text: str) -> str:
    return _CHAT_MARKUP.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", sanitize_for_terminal(" ".join(text.split())))
