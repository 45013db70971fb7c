"""The opt-outs of a page, combined from its HTML, its response headers and its origin's files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from _byline.extract.page import Page
from _byline.extract.rights import get_directive_opt_outs, get_meta_reservation, parse_tdm_reservation

if TYPE_CHECKING:
    from _byline.crawler.policy.site_rights import SiteRights
    from _byline.extract.pipeline import ExtractionResult


def apply_opt_outs(
    result: ExtractionResult,
    headers: Mapping[str, str],
    site_rights: SiteRights | None = None,
    product_tokens: Sequence[str] = (),
) -> Page:
    """Return the page of `result` with the reservations of `headers` and `site_rights` added to its `opt_out`."""
    page, headers = result.page, {name.lower(): value for name, value in headers.items()}
    opt_outs = set(page.opt_out)
    if robots_header := headers.get("x-robots-tag"):
        # Imported on demand, because it loads the database layer.
        from _byline.crawler.policy.robots import parse_robots_directives

        opt_outs |= get_directive_opt_outs(parse_robots_directives([robots_header], product_tokens))
    # In TDMRep, the meta tag supersedes the header, which supersedes tdmrep.json.
    is_reserved = get_meta_reservation(result.document)
    if is_reserved is None:
        is_reserved = parse_tdm_reservation(headers.get("tdm-reservation", "").split(","))
    if site_rights and page.url:
        opt_outs |= site_rights.get_signal_opt_outs(page.url)
        is_reserved = site_rights.is_tdm_reserved(page.url) if is_reserved is None else is_reserved
    if is_reserved:
        opt_outs.add("tdm")
    return replace(page, opt_out=tuple(sorted(opt_outs))) if opt_outs else page
