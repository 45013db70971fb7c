"""Errors and sibling pages for training the site models.

Few labelled sites have many pages, and generated sites have few errors. So errors are added to the scores of real
observations, and single pages get simulated siblings: pages of the same template, on which each name, date and block
either recurs or varies. All rates are estimates, and are drawn per site, so that the models see many combinations.
"""

import math
from collections.abc import Collection
from random import Random

from _byline.extract.authors.selection import AUTHOR_THRESHOLD
from _byline.extract.site.observation import AUTHOR_TRAITS, DATE_TRAITS, Candidate, Observation
from _byline.extract.training.labels.site import LabeledObservation

_SIBLING_COUNTS = (2, 3, 5, 9, 9, 14, 19, 40)
# The share of errors that the site's other pages do not repeat.
_ISOLATED_ERROR_RATE = 0.65


def add_site_errors(pages: list[LabeledObservation], rng: Random) -> list[LabeledObservation]:
    """Return `pages` with less certain scores, with errors on single pages, and at times with errors on a template."""
    scale, rate = rng.uniform(0.4, 1), rng.choice((0, 0.03, 0.1, 0.2))
    template_rates = {item.page.template: rng.uniform(0, 2) if rng.random() < 0.15 else rate / 2 for item in pages}
    if rng.random() < 0.2:
        pages = _add_owner(pages, rng)
    has_flat_urls, noisy_pages = rng.random() < 0.2, []
    for item in pages:
        page, logit = item.page, scale * _to_logit(item.page.listing_probability) + rng.gauss(0, 0.3)
        if item.is_listing is not None and rng.random() < template_rates[page.template]:
            logit = rng.gauss(-2, 2.5) if item.is_listing else rng.gauss(0, 1.8)
        path = "/" + page.path.replace("/", "-") if has_flat_urls else page.path
        page = page._replace(path=path, listing_probability=_to_probability(logit), is_listing=logit > 0)
        noisy_pages.append(_add_field_errors(item._replace(page=page), rate, rng))
    return noisy_pages


def simulate_site(item: LabeledObservation, rng: Random) -> tuple[LabeledObservation, list[Observation]]:
    """Return a variant of the real page `item`, and the other pages of a simulated site that contains it."""
    count, item = rng.choice(_SIBLING_COUNTS), _add_notice(item, rng)
    page, correct_days = item.page, {item.day or candidate.value for candidate in item.page.dates[:1]}
    author_keys = item.author_keys
    if author_keys is None:
        author_keys = {candidate.value for candidate in page.authors if candidate.is_selected}
    # The single-page models are unsure on every page of a site in an unfamiliar language or layout.
    is_unfamiliar = rng.random() < 0.2
    item = _add_field_errors(item, is_unfamiliar, rng)
    is_isolated = not is_unfamiliar and rng.random() < _ISOLATED_ERROR_RATE
    authors = _simulate_candidates(item.page.authors, author_keys, count, rng, is_isolated=is_isolated)
    dates = _simulate_candidates(item.page.dates, correct_days, count, rng, is_isolated=is_isolated)
    siblings = [
        sibling._replace(authors=_select_authors(names), dates=_select_date(days))
        for sibling, names, days in zip(_simulate_pages(item, count, rng), authors, dates, strict=True)
    ]
    _simulate_blocks(item, siblings, rng)
    if rng.random() < 0.15:
        item, *others = _add_owner([item, *(item._replace(page=sibling) for sibling in siblings)], rng)
        siblings = [other.page for other in others]
    if rng.random() < 0.15:
        # Pages of another section, or from before a redesign.
        other = page._replace(template=0, authors=[], dates=[], block_texts=[], block_templates=[], teasers=[])
        indices = range(rng.randrange(min(8 * count, 80)))
        siblings += [other._replace(path=f"/other/{index}/x", title=index, fingerprint=index) for index in indices]
    return _add_field_errors(item, 0.15, rng), siblings


def _to_logit(probability: float) -> float:
    return math.log((probability + 1e-4) / (1 - probability + 1e-4))


def _to_probability(logit: float) -> float:
    return 1 / (1 + math.exp(-logit))


def _add_field_errors(item: LabeledObservation, rate: float, rng: Random) -> LabeledObservation:
    """With probability `rate` for each field, lower the correct candidates of `item` and raise an incorrect one."""

    def shift_scores(candidates: list[Candidate], correct_values: Collection[str]) -> list[Candidate]:
        penalty, raised = rng.uniform(0, 5), rng.choice(candidates) if rng.random() < 0.5 else None
        shifts = [-penalty if c.value in correct_values else rng.uniform(0, 4) * (c is raised) for c in candidates]
        return [
            candidate._replace(probability=_to_probability(_to_logit(max(candidate.probability, 0.02)) + shift))
            for candidate, shift in zip(candidates, shifts, strict=True)
        ]

    page = item.page
    if page.authors and item.author_keys is not None and rng.random() < rate:
        page = page._replace(authors=_select_authors(shift_scores(page.authors, item.author_keys)))
    if page.dates and item.day and rng.random() < rate:
        page = page._replace(dates=_select_date(shift_scores(page.dates, {item.day})))
    return item._replace(page=page)


def _add_owner(pages: list[LabeledObservation], rng: Random) -> list[LabeledObservation]:
    """Return `pages` with the site's owner or publisher declared as the author, and with less probable bylines.

    The pages are unchanged unless the first has a visible byline and they have different authors.
    """
    correct = [name for item in pages for name in item.page.authors if name.value in (item.author_keys or ())]
    if not correct or not correct[0].traits[AUTHOR_TRAITS.index("is_visible")]:
        return pages
    if all(name.value == correct[0].value for item in pages for name in item.page.authors if name.is_selected):
        return pages
    is_publisher, is_visible = rng.random() < 0.5, rng.random() < 0.4
    traits = dict.fromkeys(AUTHOR_TRAITS, 0.0) | {
        "is_declared": 1,
        "is_visible": is_visible,
        "ner_author": rng.random(),
    }
    traits |= {"is_organization": is_publisher, "like_publisher": is_publisher and rng.random() < 0.8}
    traits |= {"from_title": rng.randint(-30, 60) if is_visible else -1, "block_author": is_visible * rng.random() ** 3}
    center, byline_center, changed_pages = rng.uniform(-1, 2.5), rng.uniform(-3.5, 0.5), []
    for item in pages:
        owner = Candidate("owner", _to_probability(rng.gauss(center, 0.4)), True, ["owner"], [*traits.values()])
        ceiling = _to_probability(rng.gauss(byline_center, 0.7))
        names = [
            name._replace(probability=name.probability * ceiling, traits=[0, *name.traits[1:]])
            for name in item.page.authors
        ]
        changed_pages.append(item._replace(page=item.page._replace(authors=_select_authors([owner, *names]))))
    return changed_pages


def _select_authors(candidates: list[Candidate]) -> list[Candidate]:
    best = max([AUTHOR_THRESHOLD, *(candidate.probability for candidate in candidates)])
    return [item._replace(is_selected=item.probability >= max(best / 2, AUTHOR_THRESHOLD)) for item in candidates]


def _select_date(candidates: list[Candidate]) -> list[Candidate]:
    best = max([0.15, *(candidate.probability for candidate in candidates)])
    return [
        item._replace(is_selected=item.probability == best, probability=best * (item.probability == best))
        for item in candidates
    ]


def _simulate_pages(item: LabeledObservation, count: int, rng: Random) -> list[Observation]:
    """Return `count` pages with the URL pattern of `item`. On some sites, articles and listings share a pattern."""
    page, is_listing = item.page, item.page.is_listing if item.is_listing is None else item.is_listing
    purity = 1 if rng.random() < 0.7 else rng.uniform(0.2, 1)
    template_rate, sign = rng.uniform(0.4, 1.3), 1 if is_listing else -1
    center = _to_logit(page.listing_probability)
    if center * sign < 1 and rng.random() < _ISOLATED_ERROR_RATE:
        center = sign * rng.gauss(3, 1.5)
    parent, _, name = page.path.partition("?")[0].rpartition("/")
    query, child_count, siblings = page.path[len(parent) + len(name) + 1 :], int(rng.random() < 0.1), []
    named_rate, inbound_rate = rng.uniform(-0.5, 1), rng.uniform(-3 if is_listing else -0.4, 0.4)
    for index in range(count):
        is_same_kind = rng.random() < purity
        logit = rng.gauss(center, 1.3) if is_same_kind else -sign * rng.gauss(3, 2)
        has_template = rng.random() < template_rate * (1 if is_same_kind else 0.25)
        # The headings of a listing name articles, and those of an article often do.
        is_named = index < len(page.teasers) and rng.random() < named_rate
        title = page.teasers[index] if is_named else rng.getrandbits(32)
        siblings.append(
            page._replace(
                path=f"{page.path}/x" if index < child_count else f"{parent}/{index}{name}{query}",
                template=page.template if has_template else is_same_kind + 2 * rng.randrange(3),
                is_listing=logit > 0,
                listing_probability=_to_probability(logit),
                title=title,
                opening=title,
                fingerprint=title,
                teasers=[page.title] if rng.random() < inbound_rate else [],
            )
        )
    return siblings


def _simulate_candidates(
    candidates: list[Candidate], correct_values: Collection[str], count: int, rng: Random, *, is_isolated: bool
) -> list[list[Candidate]]:
    """Return the candidates that each of `count` siblings has at the locations of `candidates`."""
    siblings: list[list[Candidate]] = [[] for _ in range(count)]
    # One value for a one-person blog, or for the date in one day's news.
    value_count = rng.choice((1, 1, 2, 4, 8, 30, 30, 1000))
    correct_count = 0
    for index, candidate in enumerate(candidates):
        names = AUTHOR_TRAITS if len(candidate.traits) == len(AUTHOR_TRAITS) else DATE_TRAITS
        traits, center = dict(zip(names, candidate.traits, strict=True)), _to_logit(max(candidate.probability, 0.02))
        if candidate.value in correct_values:
            correct_count += 1
            presence = rng.uniform(0.6, 1.4) if correct_count == 1 and rng.random() < 0.9 else rng.uniform(0, 0.3)
            constancy = 1 if traits.get("like_publisher") else 1 / value_count
            center = max(center, rng.gauss(1.5, 1)) if is_isolated else center
        else:
            is_in_text = traits["block_main"] > 0.5 and not traits["is_declared"]
            constant_rate = 0.95 if traits.get("like_publisher") else 0.03 if is_in_text else 0.55
            is_constant = rng.random() < constant_rate
            presence = rng.uniform(0.6, 1.6) if is_constant else rng.random() ** (4 if is_in_text else 1.5)
            constancy = rng.uniform(0.8, 1.6) if is_constant else rng.uniform(-0.3, 0.3)
            center = min(center, rng.gauss(-2.5, 1)) if is_isolated and rng.random() < 0.7 else center
        # A name is also mentioned in the text or in a teaser, where the siblings have none.
        locations = [location for location in candidate.locations if rng.random() < 0.9]
        for sibling_index, sibling in enumerate(siblings):
            if rng.random() < presence:
                value = candidate.value if rng.random() < constancy else f"{index} {sibling_index}"
                sibling.append(Candidate(value, _to_probability(rng.gauss(center, 1)), False, locations, []))
    return siblings


def _add_notice(item: LabeledObservation, rng: Random) -> LabeledObservation:
    """At times, insert blocks that look like main text and are not, such as a licence. Their hashes are negative."""
    page = item.page
    if not any(item.is_main.values()) or rng.random() > 0.6:
        return item
    main_indices = [index for index, text in enumerate(page.block_texts) if item.is_main.get(text)]
    index = rng.choices((main_indices[0], rng.choice(main_indices), main_indices[-1] + 1), (0.2, 0.3, 0.5))[0]
    texts, templates, values = [*page.block_texts], [*page.block_templates], [[*row] for row in page.block_values]
    template = templates[rng.choice(main_indices)] if rng.random() < 0.75 else 0
    notices = range(-rng.choice((1, 1, 2, 3)), 0)
    for text in notices:
        is_heading = text == -1 and len(notices) > 1 and rng.random() < 0.4
        words, link_density = (
            rng.randint(2, 6) if is_heading else int(4 * 18 ** rng.random()),
            max(rng.uniform(-1, 0.5), 0),
        )
        block = round(1 - 0.6 * rng.random() ** 12, 2), 1, words, link_density, is_heading, 0
        for row, value in zip((texts, templates, *values), (text, template, *block), strict=True):
            row.insert(index, value)  # type: ignore[attr-defined]
    page = page._replace(block_texts=texts, block_templates=templates, block_values=values)
    return item._replace(page=page, is_main=item.is_main | dict.fromkeys(notices, False))


def _simulate_blocks(item: LabeledObservation, siblings: list[Observation], rng: Random) -> None:
    """Replace the blocks of `siblings` with blocks that repeat some of the text of `item`."""
    page, block_count = item.page, len(item.page.block_texts)
    if not block_count:
        return
    shares = {template: rng.uniform(0.25, 2) * (rng.random() < 0.55) for template in page.block_templates}
    scales = {template: rng.random() if rng.random() < 0.5 else 1 for template in shares}
    presences = {template: rng.uniform(0.2, 2) for template in shares}
    # Recipes and reviews have standard subheadings, and a few reports are written from a form.
    notice_share, heading_rate = rng.uniform(0.2, 1.4), 0.6 * (rng.random() < 0.2)
    form_rate = rng.uniform(0.7, 1) if rng.random() < 0.02 else 0
    # A follow-up story copies paragraphs from earlier ones.
    start = rng.randrange(block_count)
    copied = range(start, start + 1 + int(block_count * rng.random() ** 3)) if rng.random() < 0.15 else range(0)
    copy_count = rng.randint(1, max(1, len(siblings) // 6))
    blocks = []
    for index, (text, template, probability, is_selected, words, _, heading_share, _) in enumerate(
        zip(page.block_texts, page.block_templates, *page.block_values, strict=True)
    ):
        if item.is_main.get(text, is_selected):
            is_standard = rng.random() < max(heading_rate * heading_share, form_rate, 0.03 * (words < 7))
            presences[template] = 1
            blocks.append((text, template, probability, rng.uniform(0, 1.2) * is_standard, index in copied))
        else:
            share, scale = (notice_share, 1) if text < 0 else (shares[template], scales[template])
            blocks.append((text, template, probability * scale, share, False))
    for index, sibling in enumerate(siblings):
        draw = rng.random()
        rows = [
            (text if draw < share or (is_copied and index < copy_count) else rng.getrandbits(32), template, probability)
            for text, template, probability, share, is_copied in blocks
            if draw < max(presences[template], share)
        ]
        texts, templates, probabilities = ([row[column] for row in rows] for column in range(3))
        siblings[index] = sibling._replace(block_texts=texts, block_templates=templates, block_values=[probabilities])
