import pytest

from _byline.crawler.topic.definition import Topic, TopicError
from _byline.crawler.topic.loader import load_topic_file
from _byline.crawler.topic.wordlists import format_weights, read_terms, read_weights
from tests.mockserver import make_article
from tests.topic.subjects import generate_text

COMPLETE_TOPIC_FILE = """name = "excavators"
examples = ["docs/a.txt", "b.html", "HTTPS://Example.org/c"]
threshold = 0.3
dictionary = "words.txt"
classifier = "KNN"

[keywords]
Excavator = 3
"挖掘机" = 1.5

[categories]
hydraulics = ["docs/a.txt"]
"""


@pytest.fixture
def topic_directory(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/a.txt").write_text(generate_text("hydraulics"))
    (tmp_path / "b.html").write_text(make_article("A quiet digger"))
    (tmp_path / "words.txt").write_text("斗杆油缸 10 n\n# a comment\nBoom Cylinder\n", encoding="utf-8")
    (tmp_path / "empty.txt").write_text("\n")
    (tmp_path / "gbk.txt").write_bytes("液压挖掘机".encode("gbk"))
    return tmp_path


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_load_topic_file_parses_all_keys(topic_directory, encoding, newline):
    (topic_directory / "topic.toml").write_text(COMPLETE_TOPIC_FILE, encoding=encoding, newline=newline)
    topic_file = load_topic_file(topic_directory / "topic.toml")
    topic = topic_file.topic
    assert (topic.name, topic.threshold, topic.classifier) == ("excavators", 0.3, "knn")
    assert topic.keywords == {"excavator": 3, "挖掘机": 1.5}
    assert topic.dictionary == ("斗杆油缸", "boom cylinder")
    assert [(example.title, example.category) for example in topic.examples] == [
        (None, None),
        ("A quiet digger", None),
        (None, "hydraulics"),
    ]
    assert [web_example.url for web_example in topic_file.web_examples] == ["https://example.org/c"]
    assert Topic.from_json(topic.to_json()) == topic


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('name = "x"', "keywords: expected at least one"),
        ("keywrods = []", "keywrods: unknown key; expected one of"),
        ('[keywords]\ndigger = "high"', "keywords.digger: expected a weight"),
        ("[keywords]\ndigger = -1", "keywords.digger: expected a weight"),
        ("[keywords]\ndigger = nan", "keywords.digger: expected a weight"),
        ("[keywords]\ndigger = 1\nthreshold = 0", r"keywords.threshold: expected this setting above \[keywords\]"),
        ('[keywords]\ndigger = 1\nexamples = ["b.html"]', "keywords.examples: expected this setting above"),
        ('[categories]\nexamples = ["b.html"]', "categories.examples: expected this setting above"),
        ("[keywords]\n挖掘机 = 3", "not valid TOML.*line 2.*Quote strings"),
        ('keywords = "digger"', "keywords: expected a"),
        ("threshold = 30", "threshold: expected a number from 0 to 1; found 30"),
        ("threshold = true", "threshold: expected a number"),
        ('classifier = "svm"', "classifier: expected one of centroids, knn"),
        ("title_weight = 0\ntext_weight = 0", "text_weight: expected more than 0"),
        ('examples = ["missing.txt"]', "examples: .*missing.txt does not exist"),
        ('examples = ["empty.txt"]', "examples: expected a document .*empty.txt has no text"),
        ('examples = ["gbk.txt"]', "examples: .*gbk.txt is not UTF-8"),
        ('examples = ["ftp://example.org/a"]', r"examples: expected a path or an http\(s\) URL"),
        ("examples = [3]", "examples: expected a path or a URL; found 3"),
        ("[categories]\npumps = []", "categories.pumps: expected a list"),
        ('lexicon = "docs"', "lexicon: cannot read"),
    ],
)
def test_load_topic_file_error_names_invalid_key(topic_directory, content, message):
    (topic_directory / "topic.toml").write_text(content, encoding="utf-8")
    with pytest.raises(TopicError, match=f"topic.toml: {message}"):
        load_topic_file(topic_directory / "topic.toml")


@pytest.mark.parametrize(
    "content",
    [
        "excavator\t1\nhydraulic pump\t0.5\n挖掘机\t2\n",
        "\ufeff  hydraulic  pump   0.5\r\n\r\nExcavator\r\n# mine\r\n挖掘机 2",
        "My terms;\nTerm;Weight\nexcavator;1\n;\nhydraulic pump;0,5\n挖掘机;2;\n",
        '"term","weight"\n"excavator","1"\n"hydraulic pump","0,5"\n挖掘机，2\n',
        "excavator = 1\nhydraulic pump: .5\n挖掘机, 2\n",
    ],
)
def test_read_weights_accepts_common_delimiters_and_headers(tmp_path, content):
    (tmp_path / "topic.txt").write_bytes(content.encode())
    assert read_weights(tmp_path / "topic.txt") == {"excavator": 1, "hydraulic pump": 0.5, "挖掘机": 2}


def test_format_weights_round_trips(tmp_path):
    weights = {"cat 320": 1.0, "a, b": 0.25, "toy": -0.5, "barred": 0.0}
    (tmp_path / "topic.txt").write_text(format_weights(weights))
    assert read_weights(tmp_path / "topic.txt") == weights


@pytest.mark.parametrize("content", ["digger\t1\npump\theavy\n", "digger\t1\n\t0.5\n", "\nMy report\ndigger\t1\n"])
def test_read_weights_error_includes_line_number(tmp_path, content):
    (tmp_path / "topic.txt").write_text(content)
    with pytest.raises(TopicError, match="line 2: expected a term and then its weight"):
        read_weights(tmp_path / "topic.txt")


def test_read_terms_keeps_trailing_number(tmp_path):
    (tmp_path / "words.txt").write_text("CAT 320\n")
    assert read_terms(tmp_path / "words.txt") == ("cat 320",)
