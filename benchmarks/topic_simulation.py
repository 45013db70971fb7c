"""In-memory topic crawls of Wikispeedia, without HTTP or SQL: python benchmarks/topic_simulation.py DATA

The simulation uses the production relevance and link models, whose constants were tuned with it. The published figures
come from the HTTP crawls of topic_crawl.py.
"""

import argparse
import heapq
import json
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

import numpy as np
from topic_digest import read_rows

from _byline.crawler.topic.definition import Topic, TopicExample
from _byline.crawler.topic.link_evidence import TopicLink
from _byline.crawler.topic.link_ranker import LinkRanker, get_rerank_limit
from _byline.crawler.topic.relevance_model import (
    TRAINING_SAMPLE_SIZE,
    RelevanceModel,
    TrainingPage,
    get_training_interval,
)

# The first eight topics were used for tuning. The others are held out.
MORE_TOPICS = json.loads(Path(__file__).with_name("topic_more.json").read_text(encoding="utf-8"))


def load_topic_sets(data_directory):
    provided_topics = json.loads((data_directory / "topics.json").read_text(encoding="utf-8"))
    return {"given": provided_topics, "more": MORE_TOPICS[:8], "held out": MORE_TOPICS[8:]}


def is_on_topic(page, task):
    return any(f"{category}.".startswith(f"{task['category']}.") for category in page["categories"])


def compute_f1(predicted, expected):
    return 2 * sum(a and b for a, b in zip(predicted, expected, strict=True)) / max(1, sum(predicted) + sum(expected))


class WikiSimulator:
    def __init__(self, data_directory):
        self.pages = {self.get_url(row["name"]): row for row in read_rows(data_directory / "wikispeedia.jsonl.xz")}

    @staticmethod
    def get_url(name):
        return f"http://wiki.test/wiki/{quote(name)}"

    def get_links(self, url):
        page = self.pages[url]
        contexts_by_url = dict(zip(map(self.get_url, page["links"]), page["contexts"], strict=True))
        return [
            TopicLink(target_url, self.pages[target_url]["title"], text)
            for target_url, text in contexts_by_url.items()
            if target_url in self.pages and target_url != url
        ]

    def build_topic(self, task):
        pages = [self.pages[self.get_url(name)] for name in task["examples"]]
        examples = tuple(TopicExample(text=page["text"], language="en") for page in pages)
        return Topic(keywords=task["keywords"], examples=examples)

    def simulate_crawl(self, topic, seed, budget):
        """Crawl up to `budget` pages from `seed` and return the final model and the fetched pages."""
        model = RelevanceModel(topic)
        link_ranker, fetched_pages, next_training_count = LinkRanker(model), [], get_training_interval(0)
        frontier = {self.get_url(seed): (1.0, None)}
        while frontier and len(fetched_pages) < budget:
            url = max(frontier, key=lambda url: frontier[url][0])
            page = self.pages[url]
            document = model.vectorizer.vectorize_document(page["title"], page["text"], "en")
            relevance_ratio = model.compute_relevance_ratio(document)
            observation = model.record_fetch(url, relevance_ratio, link_ranker.pop_evidence(url, frontier.pop(url)[1]))
            fetched_pages.append(TrainingPage(url, document, link_observation=observation))
            links = self.get_links(url)
            updates = link_ranker.score_links(
                url, relevance_ratio, links, model.vectorizer.get_language_vectorizer("", "en")
            )
            frontier |= {link.url: update for link, update in zip(links, updates, strict=True) if update}
            if len(fetched_pages) >= next_training_count:
                next_training_count += get_training_interval(len(fetched_pages))
                model.fit_pages(fetched_pages[-2 * TRAINING_SAMPLE_SIZE :])
                top_urls = heapq.nlargest(
                    get_rerank_limit(next_training_count - len(fetched_pages)),
                    frontier,
                    key=lambda url: frontier[url][0],
                )
                for url, priority in link_ranker.rerank_links(
                    [(url, url, *frontier[url], None) for url in top_urls]
                ).items():
                    frontier[url] = priority, frontier[url][1]
        model.fit_pages(fetched_pages[-2 * TRAINING_SAMPLE_SIZE :])
        return model, fetched_pages

    def score_tasks(self, tasks, **overrides):
        """Return (harvest rate, F1) for each of `tasks`, with `overrides` applied to the topic fields."""
        scores = []
        for task in tasks:
            model, fetched_pages = self.simulate_crawl(
                replace(self.build_topic(task), **overrides), task["seed"], task["budget"]
            )
            expected = [is_on_topic(self.pages[page.url], task) for page in fetched_pages]
            predicted = [model.classify_document(page.document)[1] for page in fetched_pages]
            scores.append((np.mean(expected), compute_f1(predicted, expected)))
        return np.array(scores)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory with wikispeedia.jsonl.xz and topics.json")
    arguments = parser.parse_args()
    wiki, sets = WikiSimulator(arguments.data), load_topic_sets(arguments.data)
    variants = {
        "keywords and examples": {},
        "keywords alone": {"examples": ()},
        "examples alone": {"keywords": {}},
        "title 4, text 1": {"title_weight": 4.0, "text_weight": 1.0},
    }
    for name, changes in variants.items():
        harvest, f1_score = wiki.score_tasks(sets["given"] + sets["more"], **changes).mean(axis=0)
        print(f"{name}: harvest {harvest:.3f}, F1 {f1_score:.3f}", flush=True)
