"""Features that compare a candidate with the other candidates of its page."""

from collections import defaultdict
from typing import NamedTuple

from _byline.extract.authors.candidates import AuthorCandidate
from _byline.extract.authors.features.columns import NO_COMPETITOR
from _byline.extract.html.dom import Dom
from _byline.extract.inference.ranking import FeatureRow


class _HeuristicScores(NamedTuple):
    """Estimates of the evidence for a candidate, computed without the ranker."""

    strength: float = 0
    # Evidence from a visible byline, from declarations, and from an author label.
    visible: float = 0
    declared: float = 0
    labeled: float = 0
    # The strength as a person other than the publisher, and the product of `visible` and `declared`.
    person: float = 0
    agreement: float = 0
    # How well the name's boundaries match those of its element and its declaration.
    boundary_match: float = 0
    # Whether the name is a news agency in a typical byline position.
    agency: float = 0


_ZERO_SCORES = _HeuristicScores()


def add_competitor_features(candidates: list[AuthorCandidate], rows: list[FeatureRow]) -> None:
    """Add features to `rows` that compare each candidate's heuristic scores with those of the other `candidates`."""
    all_scores = [_compute_heuristic_scores(row) for row in rows]
    for candidate, row, (strength, visible, declared, labeled, _, _, boundary_match, _) in zip(
        candidates, rows, all_scores, strict=True
    ):
        # Names that share a line or a declaration are usually all correct or all incorrect.
        same_group, other_group, longer, shorter = [], [], [], []
        for competitor, scores in zip(candidates, all_scores, strict=True):
            if competitor is candidate:
                continue
            if candidate.key in competitor.key:
                longer.append(scores)
            elif competitor.key in candidate.key:
                shorter.append(scores)
            elif candidate.groups.isdisjoint(competitor.groups):
                other_group.append(scores)
            else:
                same_group.append(scores)
        same_max, other_max = _get_max_scores(same_group), _get_max_scores(other_group)
        longer_max, shorter_max = _get_max_scores(longer), _get_max_scores(shorter)
        row |= {
            "strength": strength,
            "cued_strength": labeled,
            "lead": strength - max(same_max.strength, other_max.strength, longer_max.strength, shorter_max.strength),
            "lead_over_apart": strength - other_max.strength,
            "group_lead": max(strength, same_max.strength) - other_max.strength,
            "lead_seen": visible - other_max.visible,
            "lead_cued": labeled - other_max.labeled,
            "best_seen": other_max.visible,
            "best_stated": other_max.declared,
            "best_person": max(same_max.person, other_max.person),
            "best_agreed": other_max.agreement,
            "best_agency": other_max.agency,
            "beside": len(same_group),
            "beside_strength": same_max.strength,
            "beside_stated": same_max.declared - declared if same_group else NO_COMPETITOR,
            "longer_lead": longer_max.strength - strength if longer else NO_COMPETITOR,
            "shorter_lead": shorter_max.strength - strength if shorter else NO_COMPETITOR,
            "longer_fit": longer_max.boundary_match - boundary_match if longer else NO_COMPETITOR,
            "shorter_fit": shorter_max.boundary_match - boundary_match if shorter else NO_COMPETITOR,
        }


def _compute_heuristic_scores(row: FeatureRow) -> _HeuristicScores:
    is_near = -2 <= row["from_text_end"] <= 4 or -1 <= row["from_title"] <= 6 or -3 <= row["from_text_start"] <= 1
    is_article_credit = not (row["other_role"] or row["in_teaser"] or row["in_comments"])
    visible = row["block_author"] * (row["line_author"] + 0.1) * (1 if is_article_credit else 0.3)
    declared = min(row["declarations"], 2) / 2 * (row["ner_author"] + 0.1) * (1 - row["is_publisher"] / 2)
    labeled = row["cued"] * row["line_author"] * (1 if is_near and is_article_credit else 0.3)
    strength = max(visible, 0.6 * labeled) + declared * (not row["other_role"])
    person = strength * (1 - row["ner_organization"]) * (1 - row["like_publisher"])
    boundary_match = (
        (row["share_of_credit"] == 1) + (row["whole_element"] >= 1) + (row["given_name"] and row["words"] > 1)
    )
    agency = row["agency"] and row["visible_mentions"] > 0 and is_near and is_article_credit
    return _HeuristicScores(strength, visible, declared, labeled, person, visible * declared, boundary_match, agency)


def _get_max_scores(scores: list[_HeuristicScores]) -> _HeuristicScores:
    """Return the field-wise maximum of `scores`, or zeros if it is empty."""
    if len(scores) > 1:
        return _HeuristicScores(*map(max, zip(*scores, strict=True)))
    return scores[0] if scores else _ZERO_SCORES


def add_repetition_features(dom: Dom, candidates: list[AuthorCandidate], rows: list[FeatureRow]) -> None:
    """Add to `rows` the count and mean spacing of blocks with a name in the same markup, as in teaser lists."""
    blocks_by_markup: dict[tuple[str, ...], set[int]] = defaultdict(set)
    block_sets: list[set[int]] = []
    for candidate in candidates:
        blocks_with_markup: set[int] = set()
        if (mention := candidate.best_mention) and mention.is_tagged and mention.boundary_probability > 0.5:
            node = mention.node
            blocks_with_markup = blocks_by_markup[
                dom.tags[node], dom.class_names[node], dom.class_names[dom.parents[node]], mention.role
            ]
            blocks_with_markup.add(mention.line.block)
        block_sets.append(blocks_with_markup)
    for row, blocks_with_markup in zip(rows, block_sets, strict=True):
        row["repeats"] = count = len(blocks_with_markup)
        row["repeat_spacing"] = (max(blocks_with_markup) - min(blocks_with_markup)) / (count - 1) if count > 1 else 0
