"""Keyword and summary scores against reference data: python benchmarks/topic_digest.py DATA

Both rankers have fitted weights, so both are scored by five-fold cross-validation. The printed weights are fitted on
all the data and are the ones used in extract/summarization/.
"""

import argparse
import json
import lzma
import re
import time
from collections import Counter
from pathlib import Path

import numpy as np
import Stemmer

from _byline.extract.summarization import keywords, summary
from _byline.extract.summarization.sentences import split_sentences

FOLD_COUNT = 5
PORTER = Stemmer.Stemmer("porter")


def read_rows(path):
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def stem_text(text):
    """Tokenize and stem `text` as ROUGE does with stemming enabled."""
    return tuple(PORTER.stemWord(word) if len(word) > 3 else word for word in re.findall("[a-z0-9]+", text.lower()))


def count_ngrams(words, size):
    return Counter(zip(*(words[start:] for start in range(size)), strict=False))


def compute_f1(predicted, expected):
    return 2 * (predicted & expected).total() / (predicted.total() + expected.total())


def compute_rouge(summaries, rows, size):
    """Return the mean ROUGE-`size` F1 of `summaries` against the reference summaries in `rows`."""
    scores = []
    for text, row in zip(summaries, rows, strict=True):
        predicted = count_ngrams(stem_text(text), size)
        references = (count_ngrams(stem_text(reference), size) for reference in row["summaries"])
        scores.append(np.mean([compute_f1(predicted, expected) for expected in references]))
    return np.mean(scores)


def fit_logistic_regression(examples):
    """Return weights fitted by Newton's method on `examples`, a list of (features, targets) pairs."""
    features, targets = np.vstack([x for x, _ in examples]), np.concatenate([y for _, y in examples])
    weights = np.zeros(features.shape[1])
    for _ in range(12):
        probabilities = 1 / (1 + np.exp(-features @ weights))
        hessian = (features.T * (probabilities * (1 - probabilities))) @ features + np.eye(len(weights))
        weights += np.linalg.solve(hessian, features.T @ (targets - probabilities) - weights)
    return weights


def fit_folds(examples):
    return [
        fit_logistic_regression([row for index, row in enumerate(examples) if index % FOLD_COUNT != fold])
        for fold in range(FOLD_COUNT)
    ]


def score_keywords(rows):
    candidate_sets = [keywords.find_candidates(row["text"], row["title"], "en") for row in rows]
    examples = []
    for row, candidates in zip(rows, candidate_sets, strict=True):
        expected = set(map(stem_text, row["keywords"]))
        features = np.column_stack([candidates.features, np.ones(len(candidates.features))])
        examples.append((features, [stem_text(candidates.get_phrase(row)) in expected for row in range(len(features))]))
    folds = fit_folds(examples)
    predictions = [
        candidates.select_keywords(folds[index % FOLD_COUNT][:-1]) for index, candidates in enumerate(candidate_sets)
    ]
    for name, key in ("stemmed", stem_text), ("exact", str.lower):
        pairs = zip(predictions, rows, strict=True)
        scores = [
            compute_f1(Counter(set(map(key, predicted))), Counter(set(map(key, row["keywords"]))))
            for predicted, row in pairs
        ]
        print(f"Keywords, F1 of the top ten, {name} match: {np.mean(scores):.3f}")
    print(
        "  weights:", dict(zip(keywords.WEIGHTS, fit_logistic_regression(examples)[:-1].round(2).tolist(), strict=True))
    )


def score_summaries(rows):
    selectors = [summary.SentenceSelector(row["text"], "en") for row in rows]
    ngram_tables = [selector.build_ngram_tables() for selector in selectors]
    examples = [], []
    for row, selector, pair in zip(rows, selectors, ngram_tables, strict=True):
        analyzer, vocabulary = selector.analyzer, selector.vocabulary
        reference_word_ids = [
            [vocabulary.get(analyzer.language.stem_word(w)) for w in analyzer.split_words(s)] for s in row["summaries"]
        ]
        for size, table in enumerate(pair):
            reference_ngrams = [count_ngrams(words, size + 1) for words in reference_word_ids]
            targets = [
                sum(tuple(ngram) in expected for expected in reference_ngrams) / len(reference_ngrams)
                for ngram in table.word_ids.tolist()
            ]
            examples[size].append((table.features, targets))
    folds = [np.column_stack(pair) for pair in zip(*map(fit_folds, examples), strict=True)]
    summaries = [
        selector.select_summary(ngram_tables[index], folds[index % FOLD_COUNT])
        for index, selector in enumerate(selectors)
    ]
    leads = [" ".join(split_sentences(row["text"])[:3]) for row in rows]
    for name, texts in ("byline", summaries), ("first three sentences", leads):
        rouge = [compute_rouge(texts, rows, size) for size in (1, 2)]
        print(f"Summary, {name}: ROUGE-1 {rouge[0]:.4f}, ROUGE-2 {rouge[1]:.4f}")
    weights = map(tuple, np.column_stack([fit_logistic_regression(table) for table in examples]).round(2).tolist())
    print("  weights:", dict(zip(summary.WEIGHTS, weights, strict=True)))


def measure_cpu_time(rows):
    for function in keywords.extract_keywords, summary.summarize_text:
        for article_count in 1, 10:
            texts = [
                "\n".join(row["text"] for row in rows[index : index + article_count])
                for index in range(0, 100, article_count)
            ]
            start_time = time.process_time()
            for text in texts:
                function(text, None, "en")
            cpu_seconds = (time.process_time() - start_time) / len(texts)
            word_count = sum(len(text.split()) for text in texts) // len(texts)
            print(f"{function.__name__}: {cpu_seconds * 1000:.1f} ms of CPU for {word_count} words")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory with duc2001.jsonl.xz and news_summaries.jsonl.xz")
    data_directory = parser.parse_args().data
    score_keywords(read_rows(data_directory / "duc2001.jsonl.xz"))
    score_summaries(articles := read_rows(data_directory / "news_summaries.jsonl.xz"))
    measure_cpu_time(articles)
