"""Validation of profile values, and removal of those that belong to the publisher."""

import html
import re
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import unquote

from _byline.extract.document import Document
from _byline.extract.html.structured_data import get_schema_types
from _byline.extract.language.normalization import make_name_key
from _byline.extract.page import ProfileDetail
from _byline.extract.profiles.json_ld import list_strings

MAX_JOB_TITLE_LENGTH = 100
MAX_BIO_LENGTH = 2000
_MIN_BIO_LENGTH = 20
_MAX_LINK_LENGTH = 300
_MAX_LINK_COUNT = 12

_TAG = re.compile(r"<[^<>]{1,300}>")
_EMAIL = re.compile(r"[\w.+'-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,4}")
_ROLE_MAILBOX = re.compile(
    r"(?:info|contact|kontakt|hello|office|mail|admin|support|news|newsroom|newsdesk|desk|tips|letters|editors?|"
    r"editorial|reda[ck]\w*|online|web|webmaster|feedback|press|no-?reply)@"
)
_URL = re.compile(r"https?://(?:www\.)?([\w.-]+\.\w+)(?::\d+)?((?:[/?#]\S*)?)", re.I)
_FOLLOW_INTENT = re.compile(r"/intent/(?:follow|user)\?(?:.*&)?screen_name=@?(\w+).*")
_TRACKING_QUERY = re.compile(r"\?(?:utm_|ref_src=|trk=|lang=|hl=).*")
# Sharing buttons, single posts and avatars.
_NOT_AN_ACCOUNT = re.compile(
    r"share|/intent/|/status/|/dialog/|/pin/|/submit|/hashtag/|/watch|/avatar/|https?[:%]", re.I
)
SOCIAL_HOST = re.compile(
    r"(?:^|[./])(?:(?:twitter|x|facebook|instagram|linkedin|youtube|tiktok|github|muckrack|pinterest|xing|weibo|vk)\.com"
    r"|threads\.(?:net|com)|bsky\.app|orcid\.org|t\.me|mastodon\.\w+)(?:/|$)"
)


def clean_details(document: Document, name: str, details: Sequence[ProfileDetail]) -> tuple[ProfileDetail, ...]:
    """Return the distinct valid links in `details` about `name`, and the first valid value of each other field."""
    cleaned: dict[tuple[str, str], ProfileDetail] = {}
    name_key = make_name_key(name) if details else ""
    for detail in details:
        if detail.field == "same_as":
            value = _clean_link(document, name_key, detail.value) if len(cleaned) < _MAX_LINK_COUNT else None
        elif detail.field == "email":
            value = _clean_email(detail.value)
        else:
            value = _clean_text(document, name_key, detail)
        if value:
            key = detail.field, _get_link_identity(value) if detail.field == "same_as" else ""
            cleaned.setdefault(key, replace(detail, value=value))
    return tuple(cleaned.values())


def _clean_text(document: Document, name_key: str, detail: ProfileDetail) -> str | None:
    text = " ".join(_TAG.sub(" ", html.unescape(detail.value[: 2 * MAX_BIO_LENGTH])).split())
    if detail.field == "job_title":
        text = text.strip(" ,|-–—·•/")
        return text if 1 < len(text) <= MAX_JOB_TITLE_LENGTH and make_name_key(text) not in ("", name_key) else None
    # Some templates repeat the article's description in its author object.
    is_description = detail.source != "profile_page" and text == document.structured_data.get_meta(
        "description", "og:description"
    )
    if (
        len(text) < (_MIN_BIO_LENGTH if text.isascii() else _MIN_BIO_LENGTH // 2)
        or is_description
        or text.startswith("http")
    ):
        return None
    return text if len(text) <= MAX_BIO_LENGTH else text[: MAX_BIO_LENGTH - 1] + "…"


def _clean_email(text: str) -> str | None:
    address = unquote(text.strip()).lower().removeprefix("mailto:").partition("?")[0].strip()
    return address if _EMAIL.fullmatch(address) and not _ROLE_MAILBOX.match(address) else None


def _clean_link(document: Document, name_key: str, text: str) -> str | None:
    url = _TRACKING_QUERY.sub("", _FOLLOW_INTENT.sub(r"/\1", text.strip()[: _MAX_LINK_LENGTH + 1]))
    match = _URL.fullmatch(url) if len(text) <= _MAX_LINK_LENGTH else None
    if match is None or _NOT_AN_ACCOUNT.search(match[2]):
        return None
    host, path = match[1].lower(), match[2].strip("/@#")
    page_match = _URL.match(document.url or "")
    page_host = page_match[1].lower() if page_match else ""
    if not path:
        return None if SOCIAL_HOST.search(host) or host == page_host else url
    handle = make_name_key(path.partition("?")[0].rstrip("/").rpartition("/")[2])
    if name_key and name_key in handle:
        return url
    return None if handle and handle in _get_publisher_handles(document, page_host) else url


def _get_publisher_handles(document: Document, page_host: str) -> set[str]:
    """Return the name keys of the publisher's name, host and declared accounts."""
    structured_data = document.structured_data
    names = [page_host, *page_host.split(".")[:-1]]
    names += [
        value
        for key in ("og:site_name", "twitter:site", "article:publisher")
        for value in structured_data.meta.get(key, ())
    ]
    for item in structured_data.json_ld:
        publisher = item if get_schema_types(item).endswith("Organization") else item.get("publisher")
        if isinstance(publisher, dict) and "Person" not in get_schema_types(publisher):
            names += list_strings(publisher.get("sameAs"))
    return {make_name_key(name.partition("?")[0].rstrip("/").rpartition("/")[2]) for name in names}


def _get_link_identity(url: str) -> str:
    return (
        url.lower()
        .partition("://")[2]
        .removeprefix("www.")
        .replace("twitter.com/", "x.com/")
        .replace("@", "")
        .rstrip("/")
    )
