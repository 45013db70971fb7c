"""Parse the review form, and convert it to a correction."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Annotated, Any, Literal, NamedTuple, Self

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, Json, ValidationError

from _byline.crawler.console.parameters import MAX_FORM_BYTES, CleanText, OptionalBoolean
from _byline.crawler.console.review_values import AuthorKind, parse_publication_date, split_author_names
from _byline.crawler.store.authors.names import get_author_key
from _byline.crawler.store.pages.records import PageRecord
from _byline.extract.page import Author

# The limit is far above the length of real names and author lists.
_AuthorName = Annotated[CleanText, Field(max_length=1000)]


class ReviewValues(BaseModel):
    """The editable values of a page. None means that the field was omitted, and leaves the stored value unchanged."""

    title: CleanText | None = None
    published: CleanText | None = None
    author: list[_AuthorName] | None = None
    author_kind: list[AuthorKind] = []
    on_topic: OptionalBoolean = ""

    @classmethod
    def from_page(cls, page: PageRecord, topic_mark: bool | None) -> Self:
        """Return the stored values of `page`. `topic_mark` is its manual relevance label, if any."""
        return cls.model_construct(
            title=page["title"] or "",
            published=page["published"] or "",
            author=[author["name"] for author in page["authors"]],
            author_kind=[author["kind"] for author in page["authors"]],
            on_topic="" if topic_mark is None else "true" if topic_mark else "false",
        )

    @property
    def names(self) -> list[tuple[str, AuthorKind]]:
        return [(name, kind or "person") for name, kind in zip_longest(self.author or (), self.author_kind) if name]

    def get_differences(self, stored: ReviewValues) -> dict[str, Any]:
        """Return the parsed values that differ from `stored`, by field. Raise CrawlerError for an invalid date."""
        differences: dict[str, Any] = {}
        if self.title is not None and self.title.split() != (stored.title or "").split():
            differences["title"] = self.title
        if self.published not in (None, stored.published):
            published = parse_publication_date(self.published or "")
            if published != (stored.published or None):
                differences["published"] = published
        if self.author is not None and (names := list(self._iter_split_names(stored))) != stored.names:
            differences["author"] = names
        if self.on_topic not in ("", stored.on_topic):
            differences["on_topic"] = self.on_topic == "true"
        return differences

    def format_value(self, field: str) -> str:
        """Return the value of `field` for display."""
        if field == "author":
            return ", ".join(name for name, _ in self.names)
        if field == "on_topic":
            return {"true": "On topic", "false": "Off topic"}.get(self.on_topic, "")
        return getattr(self, field) or ""

    def _iter_split_names(self, stored: ReviewValues) -> Iterator[tuple[str, AuthorKind]]:
        stored_keys = {get_author_key(name) for name, _ in stored.names}
        for text, kind in self.names:
            for name in [text] if get_author_key(text) in stored_keys else split_author_names(text, kind):
                yield name, kind


class ConcurrentChange(NamedTuple):
    """A field whose stored value changed while the form was open."""

    label: str
    stored_value: str
    # True if the user changed the field too, so that saving would replace `stored_value`.
    is_conflict: bool


class ReviewForm(ReviewValues):
    """The submitted review form."""

    action: Literal["confirm", "save"] = "confirm"
    # The page's `changed_at` and values when the form was rendered, to detect and merge concurrent changes.
    page_changed_at: str | None = None
    initial_values: Json[ReviewValues] | None = None
    # The `changed_at` of the conflicting values that the user has seen and agreed to replace.
    overwrite: str | None = None
    # One "LABEL XPATH" line for each relabelled block.
    blocks: str = ""

    @property
    def labels(self) -> dict[str, str]:
        lines = (line.strip().partition(" ") for line in self.blocks.splitlines() if line.strip())
        return {xpath: label for label, _, xpath in lines}

    def is_stale(self, page: PageRecord) -> bool:
        """Return True if `page` changed after the user last saw it."""
        return self.page_changed_at is not None and page["changed_at"] not in (self.page_changed_at, self.overwrite)

    def get_changes(self, page: PageRecord) -> dict[str, Any]:
        """Return the keyword arguments for `correct_page`: the form values that differ from `page`.

        Unchanged fields are omitted, so that recrawls continue to update them.
        """
        changes = self.get_differences(ReviewValues.from_page(page, None))
        changes.pop("on_topic", None)
        if "author" in changes:
            urls = {get_author_key(author["name"]): author["url"] for author in page["authors"]}
            changes["authors"] = [
                Author(name=name, kind=kind, url=urls.get(get_author_key(name)), source="correction", confidence=1.0)
                for name, kind in changes.pop("author")
            ]
        if labels := self.labels:
            changes["blocks"] = labels
        return changes

    def merge_stored_values(self, stored: ReviewValues) -> tuple[Self, list[ConcurrentChange]]:
        """Return this form with its unedited fields set from `stored`, and the changes that the user has not seen."""
        differing_fields = self.get_differences(stored).keys()
        initial = self.initial_values
        edited_fields = self.get_differences(initial).keys() if initial else differing_fields
        updates: dict[str, Any] = {}
        changes = []
        for field, label in (
            ("title", "Title"),
            ("author", "Authors"),
            ("published", "Published"),
            ("on_topic", "Topic"),
        ):
            if field not in differing_fields or (initial and _get_field(initial, field) == _get_field(stored, field)):
                continue
            changes.append(ConcurrentChange(label, stored.format_value(field), field in edited_fields))
            if field not in edited_fields:
                updates |= _get_field(stored, field)
        return self.model_copy(update=updates), changes


def _get_field(values: ReviewValues, field: str) -> dict[str, Any]:
    """Return the attributes of `values` that make up `field`."""
    return {name: getattr(values, name) for name in ((field, "author_kind") if field == "author" else (field,))}


async def parse_review_form(request: Request) -> ReviewForm:
    """Parse the form in `request`. FastAPI's form parsing would treat an empty field as an omitted one."""
    form = await request.form(max_files=0, max_part_size=MAX_FORM_BYTES)
    try:
        return ReviewForm.model_validate(
            {key: form.getlist(key) if key.startswith("author") else form[key] for key in form}
        )
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from error
