"""Measures whether an adapter trained on two corrected pages of a site fixes the site's other pages.

    python -m benchmarks.adaptation DATA FOLDS

DATA contains the corpus's `train/` directory, and FOLDS the models of `byline evaluate --cross-validate --folds FOLDS`.
Each site is extracted with its held-out models. A site is included if those return wrong authors although the
expected names are in the page. Few corpus sites have several such pages, so each real page is copied with other names
and shuffled text: two copies are corrected, and the rest are scored.
"""

import sys
import time
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from faker import Faker

from _byline.extract.evaluation.dataset import LabeledExample, load_examples
from _byline.extract.evaluation.runner import evaluate_example, extract_example
from _byline.extract.html.parser import parse_html
from _byline.extract.inference.models import ModelSet
from _byline.extract.language.normalization import make_name_key
from _byline.extract.pipeline import build_document
from _byline.extract.training.trainers.adapters import adapt_site, group_by_site
from _byline.extract.training.workspace import FOLDS, get_fold

CORRECTED_PAGE_COUNT, SCORED_PAGE_COUNT = 2, 5
LOCALES = {"de": "de_DE", "fr": "fr_FR", "es": "es_ES", "pl": "pl_PL", "zh": "zh_CN", "ja": "ja_JP", "ko": "ko_KR"}


def create_page_variant(
    example: LabeledExample, wrong_names: list[str], language: str | None, path: Path, seed: int
) -> LabeledExample:
    """Write a copy of `example` to `path`, with the labelled and `wrong_names` replaced and its text shuffled."""
    faker, random = Faker(LOCALES.get(language or "", "en_US")), Random(seed)
    faker.seed_instance(seed)
    is_unspaced = language in ("zh", "ja", "ko")
    names = {
        name: faker.name() if is_unspaced else f"{faker.first_name()} {faker.last_name()}"
        for name in example.labels["authors"] + [name for name in wrong_names if len(name.split()) == 2]
    }
    root = parse_html(example.read_html(), content_type=example.content_type)
    for paragraph in root.iter("p"):
        words = (paragraph.text or "").split(" ")
        if len(words) > 30 and not any(name in paragraph.text for name in names):
            paragraph.text = " ".join([*words[:5], *random.sample(words[5:-5], len(words) - 10), *words[-5:]])
    html = root.node.html
    for old, new in names.items():
        html = html.replace(old, new).replace(old.upper(), new.upper())
    path.write_text(html, encoding="utf-8")
    labels = {"file": path.name, "url": example.url, "content_type": "text/html; charset=utf-8"}
    return LabeledExample(path.parent, labels | {"authors": [names[name] for name in example.labels["authors"]]})


def count_correct_pages(examples: list[LabeledExample], models: ModelSet) -> int:
    return sum(evaluate_example(example, models)["author"].f1 == 1 for example in examples)


def main(data_directory: Path, folds_directory: Path) -> None:
    models = [ModelSet(folds_directory / f"fold{fold}") for fold in FOLDS]
    seen_sites, results, seconds = set(), [], 0.0
    for example in (
        example
        for name in ("news", "trafilatura", "world")
        for example in load_examples(data_directory / "train" / name)
    ):
        held_out_models, names = models[get_fold(example)], example.labels.get("authors")
        if not names or not (example.url or "").startswith("http") or example.site in seen_sites:
            continue
        page = extract_example(example, held_out_models)
        predicted_names = [author.name for author in page.authors]
        if set(map(make_name_key, predicted_names)) == set(map(make_name_key, names)):
            continue
        texts = build_document(
            example.read_html(), content_type=example.content_type, models=held_out_models
        ).dom.block_texts
        if not all(any(name in text for text in texts) for name in names):
            continue
        wrong_names = [
            name for name in predicted_names if not any(name in correct or correct in name for correct in names)
        ]
        with TemporaryDirectory() as directory:
            copies = [
                create_page_variant(example, wrong_names, page.language, Path(directory, f"{seed}.html"), seed)
                for seed in range(CORRECTED_PAGE_COUNT + SCORED_PAGE_COUNT)
            ]
            correct_before = count_correct_pages(copies[CORRECTED_PAGE_COUNT:], held_out_models)
            if correct_before > SCORED_PAGE_COUNT // 2:
                continue
            seen_sites.add(example.site)
            started_at = time.process_time()
            ((site, corrected),) = group_by_site(copies[:CORRECTED_PAGE_COUNT]).items()
            outcome = adapt_site(site, corrected, held_out_models)
            seconds += time.process_time() - started_at
            adapted = held_out_models.with_adapters({site: outcome.adapter} if outcome.is_better else {})
            results.append((correct_before, count_correct_pages(copies[CORRECTED_PAGE_COUNT:], adapted)))
        print(f"{example.site:40} {results[-1][0]} -> {results[-1][1]} of {SCORED_PAGE_COUNT}", flush=True)
    correct_before, correct_after = map(sum, zip(*results, strict=True))
    mostly_correct_site_count = sum(correct > SCORED_PAGE_COUNT // 2 for _, correct in results)
    print(
        f"{len(results)} sites, {mostly_correct_site_count} mostly correct. "
        f"Correct pages: {correct_before} -> {correct_after} of {SCORED_PAGE_COUNT * len(results)}."
    )
    print(f"Adapting took {seconds / len(results):.2f} s of CPU a site.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
