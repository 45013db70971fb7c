"""Per-site adapters, trained on a user's corrections.

An adapter is a linear model whose output is added to a model's logits. Its inputs are *indicators*: strings that
describe a position in the site's template. It applies to one site only, so results for other sites cannot change.

The indicator strings are the keys in adapters.json: changing them invalidates existing adapters.
"""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import urlsplit

from _byline.extract.html.dom import Dom
from _byline.extract.html.structured_data import StructuredData

ADAPTERS_FILE = "adapters.json"

# Maps an indicator to its weight.
type AdapterWeights = dict[str, float]
# Keyed by the name of a ranker or of a block classifier output.
type Adapter = dict[str, AdapterWeights]

# Templates differ within this many ancestors; above them, all blocks of a site share their ancestors.
_MAX_ANCESTOR_LEVELS = 5
_MAX_INNER_RUNS = 6


def load_adapters(path: Path) -> dict[str, Adapter]:
    """Load the adapters in `path`, keyed by site."""
    sites = json.loads(path.read_text(encoding="utf-8"))
    return {
        site: {
            target: {indicator: float(weight) for indicator, weight in weights.items()}
            for target, weights in adapter.items()
        }
        for site, adapter in sites.items()
    }


def get_page_url(url: str | None, structured_data: StructuredData) -> str:
    """Return `url`, or else the canonical link, og:url or an empty string."""
    canonical_urls = (link.href for link in structured_data.links if link.rel == "canonical")
    return url or next(canonical_urls, structured_data.get_meta("og:url")) or ""


def get_page_site(url: str | None, structured_data: StructuredData) -> str:
    """Return the host of the page's URL without "www."."""
    try:
        return urlsplit(get_page_url(url, structured_data)).netloc.lower().removeprefix("www.")
    except ValueError:
        return ""


def compute_logit_offsets(weights: AdapterWeights, indicators: Iterable[Sequence[str]]) -> list[float]:
    """Return the logit offset of each item: the sum of the `weights` of its `indicators`."""
    return [sum(weights.get(indicator, 0) for indicator in item_indicators) for item_indicators in indicators]


def get_block_indicators(dom: Dom, block: int) -> list[str]:
    """Return the indicators of `block`: its ancestors, its inline descendants and its leading text."""
    text, start = dom.block_texts[block], dom.block_offsets[block]
    run_parents = dom.run_parents[start : min(dom.block_offsets[block + 1], start + _MAX_INNER_RUNS)]
    inner = {f"holds {dom.get_signature(node)}" for node in run_parents if dom.class_names[node]}
    return sorted(
        {
            *_get_node_indicators(dom, dom.get_container(block)),
            *inner,
            f"opens {_get_first_word(text)}",
            f"says {text[:40]}",
        }
    )


def get_location_indicators(dom: Dom, locations: Sequence[int | str]) -> list[str]:
    """Return the indicators of a ranker candidate that occurs at `locations` (DOM nodes or metadata names)."""
    indicators = {"any"}
    for location in locations[:_MAX_INNER_RUNS]:
        if isinstance(location, str):
            indicators |= {f"declared {location}", f"declared in {location}"}
        else:
            indicators.update(_get_node_indicators(dom, location))
            start = dom.run_starts[location]
            if start > dom.block_offsets[block := dom.get_block_index(start)]:
                indicators |= {
                    f"opens {_get_first_word(dom.block_texts[block])}",
                    f"after {dom.text_runs[start - 1].strip()[-12:]}",
                }
            else:
                indicators.add(f"first in {dom.get_signature(location)}")
    return sorted(indicators)


def _get_node_indicators(dom: Dom, node: int) -> list[str]:
    path = [
        dom.get_signature(ancestor)
        for ancestor, _ in zip(dom.iter_ancestors(node), range(_MAX_ANCESTOR_LEVELS), strict=False)
    ]
    within = [f"within {signature}" for signature in path if " " in signature]
    return [*within, *(" < ".join(path[:length]) for length in (2, 3, _MAX_ANCESTOR_LEVELS))]


def _get_first_word(text: str) -> str:
    return "".join(character for character in text[:12].partition(" ")[0].partition("：")[0] if not character.isdigit())
