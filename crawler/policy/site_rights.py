"""The reservations that an origin declares for its paths: Content-Signal in robots.txt, and tdmrep.json (TDMRep)."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

import orjson

from _byline.crawler.urls import get_origin
from _byline.extract.page import OptOut
from _byline.extract.rights import parse_tdm_reservation

TDMREP_PATH = "/.well-known/tdmrep.json"
MAX_TDMREP_BYTES = 512 * 1024
# Every rule may be compared with every page's URL.
_MAX_RULES = 1000
_CONTENT_SIGNALS: tuple[OptOut, ...] = ("search", "ai-input", "ai-train")
_SIGNAL_PAIR = re.compile(r"(?i)(?<![\w-])([\w-]+)\s*=\s*(yes|no)\b")


def decode_tdmrep_response(status: int, body: bytes) -> str | None:
    """Return the valid rules in a response for tdmrep.json as JSON, "" if it has none, or None after a server error."""
    if status >= 500 or status == 429:
        return None
    try:
        text = body.decode("utf-8-sig", errors="replace") if status == 200 and len(body) <= MAX_TDMREP_BYTES else "[]"
        items = orjson.loads(text)
    except orjson.JSONDecodeError:
        return ""
    rules = [
        (item["location"], is_reserved)
        # TDMRep requires an array, but the intent of a single rule is clear.
        for item in (items if isinstance(items, list) else [items])
        if isinstance(item, dict)
        and isinstance(item.get("location"), str)
        and (is_reserved := parse_tdm_reservation([str(item.get("tdm-reservation"))])) is not None
    ]
    return orjson.dumps(rules[:_MAX_RULES]).decode() if rules else ""


class SiteRights:
    """The `signal_values` of the crawler's group in robots.txt, and the `tdmrep` of `decode_tdmrep_response`."""

    def __init__(self, signal_values: Iterable[str] = (), tdmrep: str = "") -> None:
        self._tdm_rules: list[tuple[str, bool]] = orjson.loads(tdmrep or "[]")
        signal_rules = []
        for value in signal_values:
            pattern, *remainder = value.split(maxsplit=1) if value.startswith("/") else ("/", value)
            for name, answer in _SIGNAL_PAIR.findall("".join(remainder).lower()):
                signal_rules += [(pattern, signal, answer == "no") for signal in _CONTENT_SIGNALS if signal == name]
        # The longest path decides. At equal length, the reservation does.
        self._signal_rules = sorted(signal_rules[:_MAX_RULES], key=lambda rule: (len(rule[0]), rule[2]))

    def __bool__(self) -> bool:
        return bool(self._tdm_rules or self._signal_rules)

    def get_signal_opt_outs(self, url: str) -> set[OptOut]:
        answers = {name: is_reserved for pattern, name, is_reserved in self._signal_rules if _matches_url(pattern, url)}
        return {name for name, is_reserved in answers.items() if is_reserved}

    def is_tdm_reserved(self, url: str) -> bool:
        """Return the value of the first rule that matches `url`, as TDMRep specifies, or False if none does."""
        return next((is_reserved for pattern, is_reserved in self._tdm_rules if _matches_url(pattern, url)), False)


def _matches_url(pattern: str, url: str) -> bool:
    """Return True if the path of `url` starts with `pattern`, in which * matches anything and a final $ the end."""
    path = unquote(url.removeprefix(get_origin(url)))
    prefix, *parts = map(unquote, (pattern[:-1] if pattern.endswith("$") else f"{pattern}*").split("*"))
    if not parts or not path.startswith(prefix):
        return path == prefix
    offset = len(prefix)
    for part in parts[:-1]:
        if (offset := path.find(part, offset)) < 0:
            return False
        offset += len(part)
    return path.endswith(parts[-1], offset)
