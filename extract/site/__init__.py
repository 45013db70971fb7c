"""Site learning: revises the result of one page with the evidence of the other pages of its site."""

from typing import NamedTuple


class SiteEvidence(NamedTuple):
    """A page's serialized observation, and the `SiteDecision.signature` of the changes that were applied to it."""

    observation: bytes
    decision: str
