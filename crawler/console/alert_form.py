"""The form that adds or edits an alert."""

import hmac
import secrets
from typing import Any, Self

from pydantic import Field

from _byline.crawler.alerts.validation import validate_alert
from _byline.crawler.console.parameters import CleanText, FilterParameters
from _byline.crawler.store.alerts.definitions import Alert, Destination

_DESTINATION_KEY_SALT = secrets.token_bytes()


def get_destination_key(destination: Destination) -> str:
    """Return the value that identifies `destination` in a form without revealing its URL."""
    return hmac.digest(_DESTINATION_KEY_SALT, destination.url.encode(), "sha256").hex()


class SavedSearch(FilterParameters):
    q: CleanText = ""


class AlertForm(SavedSearch):
    """Stored URLs and secrets are never sent to the browser, so the form only adds or removes them."""

    name: CleanText = ""
    webhook: CleanText = ""
    notify: CleanText = ""
    secret: CleanText = ""
    removed_destinations: list[str] = Field(default_factory=list)
    remove_secret: bool = False

    @classmethod
    def from_alert(cls, alert: Alert) -> Self:
        def format_value(value: Any) -> str:
            if isinstance(value, bool):
                return str(value).lower()
            return ", ".join(value) if isinstance(value, list) else str(value)

        filters = {name: format_value(value) for name, value in alert.filters.items()}
        return cls.model_validate({"name": alert.name, "q": alert.query, **filters})

    def to_alert(self, old_alert: Alert | None = None) -> Alert:
        """Return the validated alert, with the destinations and the secret of `old_alert` that were not removed."""
        old_alert = old_alert or Alert(name="", query="")
        destinations = (
            *(item for item in old_alert.destinations if get_destination_key(item) not in self.removed_destinations),
            *(item for item in (Destination("webhook", self.webhook), Destination("notify", self.notify)) if item.url),
        )
        secret = self.secret or (None if self.remove_secret else old_alert.secret)
        return validate_alert(
            Alert(
                name=self.name, query=self.q, filters=self.to_filter_values(), destinations=destinations, secret=secret
            )
        )
