"""Term selection from examples by TF-IDF and by grey relational analysis: python benchmarks/topic_terms.py DATA

For each topic, the terms from each method are combined with the keywords to rank all Wikispeedia pages. The score is
R-precision: the precision of the top N pages, where N is the number of on-topic pages.
"""

import argparse
from pathlib import Path

import numpy as np
from topic_simulation import WikiSimulator, is_on_topic, load_topic_sets

from _byline.crawler.topic.definition import Topic
from _byline.crawler.topic.lexicon import KEYWORD_WEIGHT, MAX_EXAMPLE_TERMS, compute_user_weights, select_terms
from _byline.crawler.topic.vectorizer import DocumentVectorizer, vectorize_user_terms
from _byline.crawler.topic.vectors import SparseVector, TermMatrix

# The standard distinguishing coefficient.
RESOLUTION = 0.5
PASSAGE_WORD_COUNT = 100


def compute_grey_grades(vectorizer, texts, keywords):
    """Return Deng's grey relational grade of each term against `keywords`, over the passages of `texts`."""
    words = " ".join(texts).split()
    passages = (
        " ".join(words[index : index + PASSAGE_WORD_COUNT]) for index in range(0, len(words), PASSAGE_WORD_COUNT)
    )
    term_matrix = TermMatrix(vectorizer.vectorize_document(None, passage, "en").vector for passage in passages)
    sequences, reference = term_matrix.to_dense(term_matrix.ids), term_matrix.dot(keywords)
    differences = np.abs(sequences / sequences.max(axis=0) - reference[:, None] / (reference.max() or 1))
    coefficients = (differences.min() + RESOLUTION * differences.max()) / (differences + RESOLUTION * differences.max())
    return SparseVector(term_matrix.ids, coefficients.mean(axis=0))


def build_term_vectors(vectorizer, topic):
    user_weights = compute_user_weights(topic, "LATIN")
    keywords = vectorize_user_terms(user_weights).to_unit_length()
    texts = [example.text for example in topic.examples]
    examples = [vectorizer.vectorize_document(None, text, "en").vector for text in texts]
    grades = compute_grey_grades(vectorizer, texts, keywords)
    total = TermMatrix(examples).sum_rows()
    terms = {
        "keywords alone": SparseVector.from_dict({}),
        "TF-IDF": select_terms(examples),
        "grey relational grade": grades.select_top_terms(MAX_EXAMPLE_TERMS),
        "chosen by grade, weighted by TF-IDF": total.apply_mask(
            grades.select_top_terms(MAX_EXAMPLE_TERMS).get_weights(total.ids) > 0
        ),
        "grade times TF-IDF": SparseVector(total.ids, total.weights * grades.get_weights(total.ids)).select_top_terms(
            MAX_EXAMPLE_TERMS
        ),
    }
    return {name: keywords * KEYWORD_WEIGHT + vector.to_unit_length() for name, vector in terms.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory with wikispeedia.jsonl.xz and topics.json")
    data_directory = parser.parse_args().data
    wiki, vectorizer, scores = WikiSimulator(data_directory), DocumentVectorizer(Topic()), {}
    pages = TermMatrix(
        vectorizer.vectorize_document(page["title"], page["text"], "en").vector for page in wiki.pages.values()
    )
    for task in (task for tasks in load_topic_sets(data_directory).values() for task in tasks):
        expected = np.array([is_on_topic(page, task) for page in wiki.pages.values()])
        for name, vector in build_term_vectors(vectorizer, wiki.build_topic(task)).items():
            scores.setdefault(name, []).append(expected[np.argsort(-pages.dot(vector))[: expected.sum()]].mean())
    for name, values in scores.items():
        print(f"{name}: {np.mean(values):.3f}")
