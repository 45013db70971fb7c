"""A parsed page with its block scores: the input of every field extractor."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, get_args
from urllib.parse import quote, urljoin

import numpy as np
from numpy.typing import NDArray

from _byline.extract.features import Features
from _byline.extract.html.dom import Dom
from _byline.extract.html.structured_data import StructuredData
from _byline.extract.inference.adapters import Adapter
from _byline.extract.inference.models import ModelSet
from _byline.extract.options import Hints

Label = Literal["boilerplate", "main", "byline", "comment"]
LABELS: tuple[Label, ...] = get_args(Label)
BOILERPLATE, MAIN, BYLINE, COMMENT = range(len(LABELS))

_NON_ASCII = re.compile(r"[^\0-\x7f]+")


@dataclass(frozen=True, slots=True)
class BlockScores:
    """Probabilities predicted by the block classifier."""

    # Shape (block count, len(LABELS)).
    labels: NDArray[np.float32]
    # Per block: the probability that it is the headline, names an author (also inside the main text), or contains the
    # publication date.
    title: NDArray[np.float32]
    author: NDArray[np.float32]
    date: NDArray[np.float32]
    # The initial probability of each of KINDS, from the linear model whose output the block classifier receives.
    kinds: NDArray[np.float32]


@dataclass(frozen=True, slots=True, kw_only=True)
class Document:
    """The DOM, structured data, features and block scores of a page, before any field is extracted."""

    url: str | None
    dom: Dom
    structured_data: StructuredData
    hints: Hints
    language: str | None
    features: Features
    scores: BlockScores
    models: ModelSet
    # Empty unless `models` has an adapter for the page's site.
    adapter: Adapter
    # The decoded markup, and the Python codec name of the page's encoding.
    source: str = ""
    encoding: str = "utf-8"

    @property
    def base_url(self) -> str | None:
        """The base URL for relative links: <base href>, or else `url`."""
        return _join_url(self.url, self.structured_data.base or "") or self.url

    def resolve_url(self, href: str) -> str | None:
        """Resolve `href` against `base_url`.

        Return None if it is invalid or its scheme is not http or https. The result is relative if there is no base URL.
        """
        return _join_url(self.base_url, self.encode_query(href))

    def encode_query(self, href: str) -> str:
        """Percent-encode the non-ASCII characters in the query of `href` in the page's encoding, as a browser does."""
        if href.isascii() or self.encoding.startswith("utf-"):
            return href
        url, hash_sign, fragment = href.partition("#")
        path, question_mark, query = url.partition("?")
        query = _NON_ASCII.sub(lambda match: quote(match[0].encode(self.encoding, "xmlcharrefreplace")), query)
        return path + question_mark + query + hash_sign + fragment


@lru_cache(maxsize=16)
def _join_url(base: str | None, href: str) -> str | None:
    try:
        url = urljoin(base or "", href.strip())
    except ValueError:
        return None
    scheme, colon, _ = url.partition("/")[0].partition(":")
    return url if url and (not colon or scheme.lower() in ("http", "https")) else None
