"""Categorization accuracy with five examples per category: python benchmarks/topic_categories.py DATA"""

import argparse
from pathlib import Path

import numpy as np
from topic_digest import read_rows

from _byline.crawler.topic.categories import MAX_TRAINING_PAGES, CategoryClassifier
from _byline.crawler.topic.definition import Topic
from _byline.crawler.topic.vectorizer import DocumentVectorizer

EXAMPLES_PER_CATEGORY = 5


def load_dataset(path, language):
    rows = list({row["text"]: row for row in read_rows(path)}.values())
    vectorizer = DocumentVectorizer(Topic())
    pages = [vectorizer.vectorize_document(row["title"], row["text"], language).vector for row in rows]
    examples = [vectorizer.vectorize_document(None, f"{row['title']}\n{row['text']}", language).vector for row in rows]
    return pages, examples, np.array([row["category"] for row in rows])


def measure_accuracy(data, classifier, trial_count, sample_size=None, skew=False):
    """Return the mean accuracy on the non-example pages, or on `sample_size` of them.

    With `skew`, each category has half as many pages as the previous one.
    """
    pages, examples, labels = data
    scores = []
    for trial in range(trial_count):
        random = np.random.default_rng(trial)
        groups = [random.permutation(np.flatnonzero(labels == name)) for name in random.permutation(np.unique(labels))]
        example_indexes = np.concatenate([group[:EXAMPLES_PER_CATEGORY] for group in groups])
        remaining_groups = [
            group[EXAMPLES_PER_CATEGORY:][: max(5, len(group) >> rank * skew)] for rank, group in enumerate(groups)
        ]
        test_indexes = random.permutation(np.concatenate(remaining_groups))[:sample_size]
        unlabeled = [pages[index] for index in test_indexes]
        category_classifier = CategoryClassifier(
            [examples[index] for index in example_indexes],
            labels[example_indexes],
            unlabeled[:MAX_TRAINING_PAGES],
            classifier,
        )
        scores.append(np.mean(np.array(category_classifier.predict_categories(unlabeled)) == labels[test_indexes]))
    return np.mean(scores)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory with bbc.jsonl.xz and zh_news.jsonl.xz")
    data_directory = parser.parse_args().data
    for name, language in ("bbc", "en"), ("zh_news", "zh"):
        data = load_dataset(data_directory / f"{name}.jsonl.xz", language)
        for classifier in "centroids", "knn":
            full_accuracy = measure_accuracy(data, classifier, 10)
            small_sample_accuracy = measure_accuracy(data, classifier, 10, 100)
            skewed_accuracy = measure_accuracy(data, classifier, 10, skew=True)
            print(
                f"{name}, {classifier}: {full_accuracy:.3f}; on 100 pages {small_sample_accuracy:.3f}; "
                f"unequal categories {skewed_accuracy:.3f}"
            )
