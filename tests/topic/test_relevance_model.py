import pytest

from _byline.crawler.topic.categories import CategoryClassifier
from _byline.crawler.topic.definition import Topic, TopicExample
from _byline.crawler.topic.link_evidence import MAX_PARENTS, LinkEvidence, LinkObservation, ParentPage, TopicLink
from _byline.crawler.topic.link_ranker import LinkRanker
from _byline.crawler.topic.relevance_model import RelevanceModel, TrainingPage
from _byline.crawler.topic.vectorizer import DocumentVectorizer
from _byline.crawler.topic.vectors import hash_term
from tests.topic.subjects import generate_text

KEYWORDS = {"excavator": 3, "bucket": 1}
EXAMPLES = tuple(TopicExample(text=generate_text("hydraulics", seed)) for seed in (100, 101, 102))


def build_pages(model, **counts):
    return [
        TrainingPage(
            f"https://example.org/{subject}/{seed}",
            model.vectorizer.vectorize_document(None, generate_text(subject, seed), "en"),
        )
        for subject, page_count in counts.items()
        for seed in range(page_count)
    ]


def classify_pages(model, training_pages):
    return [model.classify_document(page.document)[1] for page in training_pages]


def get_term_weight(model, term):
    return model.lexicons["LATIN"].vector.to_dict().get(hash_term(term), 0.0)


@pytest.mark.parametrize(
    "topic",
    [
        Topic(keywords=KEYWORDS),
        Topic(examples=EXAMPLES),
        Topic(keywords=KEYWORDS, examples=EXAMPLES),
        Topic(lexicon=KEYWORDS),
    ],
)
@pytest.mark.parametrize(("on_topic_count", "off_topic_count"), [(10, 10), (20, 0), (0, 15), (1, 15)])
def test_calibrated_threshold_separates_on_and_off_topic_pages(topic, on_topic_count, off_topic_count):
    model = RelevanceModel(topic)
    training_pages = build_pages(model, hydraulics=on_topic_count, cooking=off_topic_count, football=off_topic_count)
    model.fit_pages(training_pages)
    assert classify_pages(model, training_pages) == [True] * on_topic_count + [False] * 2 * off_topic_count


def test_calibration_discounts_terms_shared_by_all_pages():
    model = RelevanceModel(Topic(examples=EXAMPLES[:1]))
    training_pages = build_pages(model, hydraulics=10, cooking=20)
    assert sum(classify_pages(model, training_pages)) > 20
    model.fit_pages(training_pages)
    assert classify_pages(model, training_pages) == [True] * 10 + [False] * 20


def test_single_keyword_mention_is_off_topic():
    model = RelevanceModel(Topic(keywords=KEYWORDS))
    texts = [f"{generate_text('football', seed)} An excavator was there." for seed in range(5)]
    mentions = [
        TrainingPage(f"https://example.org/{n}", model.vectorizer.vectorize_document(None, t, "en"))
        for n, t in enumerate(texts)
    ]
    training_pages = build_pages(model, hydraulics=12, cooking=30) + mentions
    model.fit_pages(training_pages)
    assert classify_pages(model, training_pages) == [True] * 12 + [False] * 35


def test_explicit_threshold_overrides_calibration():
    for threshold, expected in (0, [True, True]), (0.99, [False, False]):
        model = RelevanceModel(Topic(keywords=KEYWORDS, threshold=threshold))
        assert classify_pages(model, build_pages(model, hydraulics=1, cooking=1)) == expected


@pytest.mark.parametrize(("weights", "expected"), [({}, 0.2), ({"title_weight": 4, "text_weight": 1}, 0.8)])
def test_relevance_is_weighted_cosine_of_title_and_text(weights, expected):
    model = RelevanceModel(Topic(keywords={"excavator": 1}, **weights))
    assert model.classify_document(model.vectorizer.vectorize_document("Excavators", "Onion soup.", "en"))[
        0
    ] == pytest.approx(expected, abs=0.001)
    assert model.classify_document(model.vectorizer.vectorize_document("Soup", "The excavator.", "en"))[
        0
    ] == pytest.approx(1 - expected, abs=0.001)


def test_lexicon_expansion_adds_on_topic_terms_and_is_idempotent():
    model = RelevanceModel(Topic(keywords=KEYWORDS | {"hose": 0}))
    training_pages = build_pages(model, hydraulics=10, cooking=40)
    model.fit_pages(training_pages)
    initial_weights = model.lexicons["LATIN"].vector.to_dict()
    assert (
        get_term_weight(model, "excavator") > get_term_weight(model, "valve") > 3 * abs(get_term_weight(model, "onion"))
    )
    assert get_term_weight(model, "hose") == 0
    for _ in range(3):
        model.fit_pages(training_pages)
    assert model.lexicons["LATIN"].vector.to_dict() == initial_weights


def test_training_on_english_pages_preserves_chinese_lexicon():
    model = RelevanceModel(Topic(keywords=KEYWORDS | {"挖掘机": 3}))
    model.fit_pages(build_pages(model, hydraulics=20, cooking=20))
    assert model.classify_document(
        model.vectorizer.vectorize_document("新车下线", "工厂的第一台挖掘机今天下线，这台挖掘机使用电池。", "zh")
    )[1]
    assert not model.classify_document(
        model.vectorizer.vectorize_document("秋茶开采", "古镇的茶农今天开始采茶，收入有望增长。", "zh")
    )[1]


def test_keyword_matches_inflected_form_in_page_language():
    model = RelevanceModel(Topic(keywords={"Baumaschine": 1}))
    document = model.vectorizer.vectorize_document(None, "Die neuen Baumaschinen sind da.", "de")
    assert model.classify_document(document)[1]


def compute_priorities(link_ranker, model, parent, relevance_ratio, *links):
    return [
        update and update.priority
        for update in link_ranker.score_links(
            parent, relevance_ratio, links, model.vectorizer.get_language_vectorizer("", "en")
        )
    ]


def test_anchor_context_url_and_parent_each_increase_link_priority():
    model = RelevanceModel(Topic(keywords=KEYWORDS))
    link_ranker, site = LinkRanker(model), "https://example.org"
    baseline_priority, *boosted_priorities = compute_priorities(
        link_ranker,
        model,
        site,
        0.0,
        TopicLink(f"{site}/1", "Marmalade news"),
        TopicLink(f"{site}/2", "Excavator news"),
        TopicLink(f"{site}/3", "Marmalade news", "For the excavator and its bucket, see Marmalade news"),
        TopicLink(f"{site}/excavator-buckets.html", "Marmalade news"),
    )
    boosted_priorities += compute_priorities(
        link_ranker, model, f"{site}/good", 2.0, TopicLink(f"{site}/4", "Marmalade news")
    )
    assert min(boosted_priorities) > 2 * baseline_priority > 0


def test_link_model_learns_from_fetched_pages():
    model = RelevanceModel(Topic(keywords=KEYWORDS))
    vectorizer = model.vectorizer.get_language_vectorizer("", "en")

    def score_test_links():
        links = TopicLink("https://a.org/x/99", "Excavator bargain"), TopicLink("https://a.org/y/99", "Fieldnotes")
        return compute_priorities(LinkRanker(model), model, "https://a.org/", 0.0, *links)

    misleading_priority, baseline_priority = score_test_links()
    assert misleading_priority > baseline_priority
    training_pages = []
    for subject, section, anchor in ("cooking", "x", "Excavator bargain"), ("hydraulics", "y", "Fieldnotes"):
        for number, page in enumerate(build_pages(model, **{subject: 4})):
            url = f"https://a.org/{section}/{number}"
            observation = model.record_fetch(
                url,
                model.compute_relevance_ratio(page.document),
                LinkEvidence.from_link(TopicLink(url, anchor), vectorizer),
            )
            training_pages.append(TrainingPage(url, page.document, link_observation=observation))
    # A new model simulates a restart.
    model = RelevanceModel(Topic(keywords=KEYWORDS))
    model.fit_pages(training_pages)
    misleading_priority, baseline_priority = score_test_links()
    assert baseline_priority > misleading_priority


def test_navigation_link_updates_stop_at_max_parents():
    model = RelevanceModel(Topic(keywords=KEYWORDS))
    link_ranker, link = LinkRanker(model), TopicLink("https://a.org/about", "About us")
    priorities = [
        compute_priorities(link_ranker, model, f"https://a.org/{number}", 0.1, link)[0] for number in range(100)
    ]
    assert priorities[0]
    assert not any(priorities[MAX_PARENTS:])


def test_link_cache_evicts_least_recently_used_url(monkeypatch):
    monkeypatch.setattr("_byline.crawler.topic.link_ranker._MAX_CACHE_SIZE", 2)
    link_ranker = LinkRanker(RelevanceModel(Topic(keywords=KEYWORDS)))
    first_url, second_url, third_url = urls = [f"https://a.org/{number}" for number in range(3)]
    for url in first_url, second_url:
        link_ranker.cache_link(url, 0.5, None, is_visited=True)
    assert link_ranker.get_uncached_urls([first_url, third_url]) == [third_url]
    link_ranker.cache_link(third_url, 0.5, None, is_visited=True)
    assert link_ranker.get_uncached_urls(urls) == [second_url]


def test_link_observation_keeps_stored_json_format():
    stored_json = {"evidence": ["excavator|test", "bucket", 4.5, 0.75, [[123, 1.5, 40]]], "features": [1.0, 0.25]}
    observation = LinkObservation.from_json(stored_json)
    assert observation.evidence == LinkEvidence(
        anchor_terms=["excavator", "test"],
        context_terms=["bucket"],
        mean_idf=4.5,
        article_score=0.75,
        parents=[ParentPage(url_hash=123, relevance_ratio=1.5, link_count=40)],
    )
    assert observation.to_json() == stored_json


@pytest.mark.parametrize("classifier", ["centroids", "knn"])
@pytest.mark.parametrize("page_count", [0, 15])
def test_category_classifier_learns_from_two_examples_per_category(classifier, page_count):
    vectorizer, names = DocumentVectorizer(Topic()), ["hydraulics", "electric", "toys"]

    def build_vectors(seeds):
        return [
            vectorizer.vectorize_document(None, generate_text(name, seed), "en").vector
            for seed in seeds
            for name in names
        ]

    category_classifier = CategoryClassifier(
        build_vectors([100, 101]), names * 2, build_vectors(range(page_count)), classifier
    )
    assert category_classifier.predict_categories(build_vectors(range(20))) == names * 20
    assert category_classifier.predict_categories([vectorizer.vectorize_document(None, "zzz", "en").vector]) == [None]
