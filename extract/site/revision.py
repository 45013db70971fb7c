"""Applies a site's profile to the single-page result of one of its pages."""

from dataclasses import replace

import numpy as np

from _byline.extract.authors.selection import build_authors
from _byline.extract.inference.page_kind import KIND_RANKER
from _byline.extract.metadata.dates.candidates import DateCandidate
from _byline.extract.metadata.dates.selection import select_published_timestamp
from _byline.extract.page import KINDS, Kind, is_listing
from _byline.extract.pipeline import ExtractionResult, build_page, extract_fields
from _byline.extract.site import SiteEvidence
from _byline.extract.site.decision import SiteDecision, decide_changes
from _byline.extract.site.observation import group_date_mentions, hash_text, observe_page, serialize_observation
from _byline.extract.site.profile import deserialize_profile
from _byline.extract.stages import StagedFunction, Stages

_DECISIVE_LOGIT = 50.0


@StagedFunction
def revise_result(result: ExtractionResult, profile: bytes | None) -> Stages[tuple[ExtractionResult, SiteEvidence]]:
    """Return the single-page `result` revised with the serialized `profile` of its site, and the page's evidence."""
    yield
    observation, models = observe_page(result), result.document.models
    yield
    decision = decide_changes(observation, deserialize_profile(profile), models) if profile else SiteDecision()
    evidence, original = SiteEvidence(serialize_observation(observation), decision.signature), result.page
    if not (profile and evidence.decision):
        return result, evidence
    if decision.kind is not None:
        result = _change_kind(result, to_listing=decision.kind)
        observation = observe_page(result)
        observation.locked_fields.append("kind")
        decision = decide_changes(observation, deserialize_profile(profile), models)
    if decision.signature:
        result = _apply_decision(result, decision)
    page = result.page
    fields = tuple(field for field in SiteDecision._fields if getattr(page, field) != getattr(original, field))
    return replace(result, page=replace(page, site_fields=fields, opt_out=original.opt_out)), evidence


def _change_kind(result: ExtractionResult, *, to_listing: bool) -> ExtractionResult:
    """Extract all fields again, as the most probable kind that is, or is not, a listing."""
    document, scores = result.document, result.geometry.kind_scores
    kinds: list[Kind] = [kind for kind in KINDS if is_listing(kind) == to_listing]
    kind = max(kinds, key=scores.__getitem__)
    adapter = document.adapter | {KIND_RANKER: {"any": -_DECISIVE_LOGIT, f"declared {kind}": 2 * _DECISIVE_LOGIT}}
    block_scores = replace(document.scores, kinds=np.eye(len(KINDS), dtype=np.float32)[KINDS.index(kind)])
    return extract_fields(replace(document, scores=block_scores, adapter=adapter), result.options)


def _apply_decision(result: ExtractionResult, decision: SiteDecision) -> ExtractionResult:
    document, metadata, content = result.document, result.metadata, result.content
    authors = list(result.page.authors)
    if (scores := decision.authors) is not None:
        scored = [item._replace(probability=scores.get(item.candidate.key, 0)) for item in result.author_candidates]
        authors = build_authors(document, scored)
    if decision.published:
        mentions = group_date_mentions(result)[decision.published]
        timestamp = select_published_timestamp(DateCandidate(mentions[0].day, mentions), list(metadata.date_mentions))
        metadata = replace(metadata, published=timestamp.isoformat())
    if decision.text:
        texts = document.dom.block_texts
        blocks = [block for block in content.blocks if hash_text(texts[block]) not in decision.text]
        content = replace(content, blocks=blocks)
    kind, options = result.page.kind, result.options
    page = build_page(
        document, result.geometry, options, kind=kind, metadata=metadata, content=content, authors=authors
    )
    return replace(result, page=page, metadata=metadata, content=content)
