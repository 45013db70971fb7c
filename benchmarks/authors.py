"""Measures author accuracy, confidence calibration, and the effect of a larger token classifier.

    python -m benchmarks.authors DATA FOLDS [--ner DIRECTORY]

DATA holds the corpus's `train/` directory, and FOLDS the models of `byline evaluate --cross-validate --folds FOLDS`.
Each page is read by the models that have not seen its site. DIRECTORY is the output of `byline train --ner NAME`.
"""

import argparse
import time
from bisect import bisect_right
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from _byline.extract.authors import extract_authors
from _byline.extract.authors.lines import find_landmarks, select_byline_lines
from _byline.extract.authors.names import clean_name
from _byline.extract.authors.ner import tag_lines
from _byline.extract.evaluation.dataset import LabeledExample, load_examples
from _byline.extract.evaluation.metrics import MatchCounts, aggregate_metrics, count_page_matches
from _byline.extract.evaluation.runner import extract_example
from _byline.extract.inference.models import ModelSet
from _byline.extract.language.normalization import make_name_key
from _byline.extract.pipeline import build_document, extract_page
from _byline.extract.training.workspace import FOLDS, get_fold

DATASET_NAMES = ("news", "wcxb", "trafilatura", "world")
CONFIDENCE_BANDS = (0, 0.3, 0.5, 0.7, 0.9, 0.97)
# The large model takes several hundred milliseconds per page.
COMPARED_PAGE_COUNT = 200


def print_accuracy(examples: list[LabeledExample], models: list[ModelSet]) -> None:
    """Print each dataset's scores, and the precision of each confidence band."""
    match_counts, bands = defaultdict(list), defaultdict(list)
    for example in examples:
        page = extract_example(example, models[get_fold(example)])
        match_counts[example.directory.name].append(count_page_matches({"authors": example.labels["authors"]}, page))
        expected_keys = set(map(make_name_key, example.labels["authors"]))
        for author in page.authors:
            band = CONFIDENCE_BANDS[bisect_right(CONFIDENCE_BANDS, author.confidence) - 1]
            bands[band].append((author.confidence, make_name_key(author.name) in expected_keys))
    for directory, pages in match_counts.items():
        print(f"{directory:12}", *(f"{measure} {score:.3f}" for measure, score in aggregate_metrics(pages).items()))
    print("\nconfidence from  names  mean confidence  right")
    for band, names in sorted(bands.items()):
        confidence, precision = map(fmean, zip(*names, strict=True))
        print(f"{band:15.2f} {len(names):6} {confidence:16.2f} {precision:6.2f}")


def print_ner_comparison(name: str, examples: list[LabeledExample], models: list[ModelSet]) -> None:
    """Print a token classifier's F1 on each page's byline alone, and the whole pipeline's F1 and CPU time with it."""
    bylines, pages, seconds = [], [], []
    for example in examples:
        held_out_models, html = models[get_fold(example)], example.read_html()
        # This also loads the models, which is then not timed.
        page = extract_page(html, example.url, content_type=example.content_type, models=held_out_models).page
        pages.append(count_page_matches({"authors": example.labels["authors"]}, page))
        document = build_document(html, example.url, content_type=example.content_type, models=held_out_models)
        start = time.process_time()
        extract_authors(document, title=page.title, site_name=page.site_name)
        seconds.append(time.process_time() - start)

        expected_keys = set(map(make_name_key, example.labels["authors"]))
        lines = select_byline_lines(document, find_landmarks(document))
        matching_lines = [line for line in lines if any(key in make_name_key(line.text) for key in expected_keys)]
        if line := max(matching_lines, key=lambda line: document.scores.author[line.block], default=None):
            spans = tag_lines(held_out_models, [line])[0].find_name_spans(line)
            texts = (
                clean_name(line.text[line.word_spans[first][0] : line.word_spans[last][1]]) for first, last in spans
            )
            predicted_keys = {make_name_key(text) for text in texts if text}
            visible_keys = {key for key in expected_keys if key in make_name_key(line.text)}
            bylines.append(
                {"author": MatchCounts(len(predicted_keys & visible_keys), len(predicted_keys), len(visible_keys))}
            )
    print(
        f"{name:12} {len(bylines)} bylines F1 {aggregate_metrics(bylines)['author']:.3f};",
        f"{len(pages)} pages F1 {aggregate_metrics(pages)['author']:.3f}; {1000 * fmean(seconds):.1f} ms of CPU a page",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("folds", type=Path)
    parser.add_argument("--ner", type=Path, metavar="DIRECTORY")
    arguments = parser.parse_args()
    examples = [
        example
        for name in DATASET_NAMES
        for example in load_examples(arguments.data / "train" / name)
        if "authors" in example.labels
    ]
    folds = [arguments.folds / f"fold{fold}" for fold in FOLDS]
    print_accuracy(examples, [ModelSet(fold) for fold in folds])
    if arguments.ner:
        examples_with_authors = [example for example in examples if example.labels["authors"]]
        sample = examples_with_authors[:: max(len(examples_with_authors) // COMPARED_PAGE_COUNT, 1)][
            :COMPARED_PAGE_COUNT
        ]
        print()
        print_ner_comparison("ours", sample, [ModelSet(fold) for fold in folds])
        print_ner_comparison(arguments.ner.name, sample, [ModelSet(arguments.ner, fold) for fold in folds])


if __name__ == "__main__":
    main()
