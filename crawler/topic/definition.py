"""The topic definition: the values of a topic file and the content of the files that it references."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self

from _byline.crawler.errors import CrawlerError

type CategoryMethod = Literal["centroids", "knn"]


class TopicError(CrawlerError):
    """A topic file is invalid, or a topic operation conflicts with the contents of the database."""


@dataclass(frozen=True, slots=True, kw_only=True)
class TopicExample:
    """An on-topic example document. The field names are keys of the JSON stored in the database."""

    text: str
    title: str | None = None
    language: str | None = None
    category: str | None = None
    # The download URL, or None for a local file.
    url: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Topic:
    """A topic definition. The field names are keys of the topic file and of the JSON stored in the database."""

    name: str | None = None
    keywords: dict[str, float] = field(default_factory=dict)
    examples: tuple[TopicExample, ...] = ()
    lexicon: dict[str, float] = field(default_factory=dict)
    dictionary: tuple[str, ...] = ()
    threshold: float | None = None
    # The published method weights the title 4 and the text 1. Titles rarely contain a keyword, so that ratio gives a
    # much lower F1: see docs/topics.md.
    title_weight: float = 1.0
    text_weight: float = 4.0
    classifier: CategoryMethod = "centroids"

    @property
    def is_categorization_only(self) -> bool:
        """True if the topic defines only categories. Off-topic pages are then categorized too."""
        return not (self.keywords or self.lexicon) and all(example.category for example in self.examples)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        examples = tuple(TopicExample(**example) for example in values["examples"])
        return cls(**{**values, "examples": examples, "dictionary": tuple(values["dictionary"])})

    def has_same_vectorization(self, other: Topic) -> bool:
        """Return True if this topic and `other` produce the same term vector for every page."""
        settings, other_settings = (
            (set(topic.keywords), set(topic.lexicon), topic.dictionary, topic.title_weight, topic.text_weight)
            for topic in (self, other)
        )
        return settings == other_settings
