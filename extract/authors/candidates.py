"""Group the name mentions of a page into author candidates."""

from collections.abc import Sequence
from dataclasses import dataclass

from _byline.extract.authors.lines import PageLandmarks
from _byline.extract.authors.mentions import MIN_AUTHOR_PROBABILITY, SPACE, NameMention, find_mentions
from _byline.extract.authors.names import get_cached_name_key, is_organization
from _byline.extract.document import Document
from _byline.extract.language.transliteration import get_script, is_transliteration


@dataclass(slots=True)
class AuthorCandidate:
    """A name, with all of its declared and visible mentions on the page."""

    name: str
    key: str
    declared: list[NameMention]
    visible: list[NameMention]
    # The visible mention that is most likely a byline.
    best_mention: NameMention | None
    # The name lists that contain the candidate: declarations by their source, and visible lines by their text.
    groups: set[str]
    # The ranker input, in the order of AUTHOR_FEATURE_NAMES.
    features: Sequence[float] = ()

    @property
    def mentions(self) -> list[NameMention]:
        return self.declared + self.visible

    def is_listed_with(self, other: AuthorCandidate) -> bool:
        """Return True if `other` is in the same name list, or is credited the same way within two blocks."""
        own_mention, other_mention = self.best_mention, other.best_mention
        if (
            own_mention
            and other_mention
            and abs(own_mention.line.block - other_mention.line.block) <= 2
            and own_mention.role == other_mention.role
            and (own_mention.role == "author" or own_mention.first_word == other_mention.first_word == 0)
        ):
            return True
        # Ignore the other visible lines of `other`: a teaser's byline may list both names.
        sources = {mention.credit.source for mention in other.declared if mention.credit}
        return not self.groups.isdisjoint(sources | {other_mention.line.text} if other_mention else sources)

    def overlaps_name(self, other: AuthorCandidate) -> bool:
        """Return True if one name contains the other, unless they are separate list entries (Li Na, Li Nan)."""
        if self.key not in other.key and other.key not in self.key:
            return False
        same_line_pairs = [(a, b) for a in self.mentions for b in other.mentions if a.line is b.line]
        return not same_line_pairs or not all(
            a.is_tagged and b.is_tagged and a.separator + b.separator >= SPACE for a, b in same_line_pairs
        )

    @property
    def locations(self) -> list[int | str]:
        declarations: list[int | str] = [mention.credit.source for mention in self.declared if mention.credit]
        return declarations + [mention.node for mention in self.visible]


def build_candidates(document: Document, landmarks: PageLandmarks) -> list[AuthorCandidate]:
    """Return the author candidates of `document`, without features."""
    mentions_by_key: dict[str, tuple[list[NameMention], list[NameMention]]] = {}
    for mention in find_mentions(document, landmarks):
        declared, visible = mentions_by_key.setdefault(mention.key, ([], []))
        (declared if mention.credit else visible).append(mention)
    if declared_only_keys := [key for key, (_, visible) in mentions_by_key.items() if not visible]:
        visible_only = [
            (visible[0].name, declared) for declared, visible in mentions_by_key.values() if visible and not declared
        ]
        for key in declared_only_keys:
            name = mentions_by_key[key][0][0].name
            declared_keys = {key, *_get_account_keys(name)[:1]}
            matches = [
                declared
                for visible_name, declared in visible_only
                if not declared_keys.isdisjoint(_get_account_keys(visible_name))
                or is_transliteration(name, visible_name)
            ]
            if len(matches) == 1:
                matches[0] += mentions_by_key.pop(key)[0]
    return [
        _build_candidate(document, landmarks, key, *mentions)
        for key, mentions in mentions_by_key.items()
        if _is_plausible_candidate(*mentions)
    ]


def _is_plausible_candidate(declared: list[NameMention], visible: list[NameMention]) -> bool:
    if declared or any(
        mention.author_probability > MIN_AUTHOR_PROBABILITY or mention.role == "author" for mention in visible
    ):
        return True
    return is_organization(visible[0].name)


def _get_account_keys(name: str) -> tuple[str, ...]:
    """Return the keys of likely account names for `name`: those of "ann.roe" and "aroe" for "Ann B. Roe"."""
    words = name.split(" ")
    if not (1 < len(words) < 4 and name.istitle()):
        return ()
    return get_cached_name_key(words[0] + words[-1]), get_cached_name_key(name[0] + words[-1])


def _build_candidate(
    document: Document, landmarks: PageLandmarks, key: str, declared: list[NameMention], visible: list[NameMention]
) -> AuthorCandidate:
    best_mention = visible[0] if visible else None
    if len(visible) > 1:

        def score_mention(mention: NameMention) -> float:
            block = mention.line.block
            indicator_count = (mention.role == "author") + (block in landmarks.blocks_below_title)
            return (document.scores.author.item(block) + 0.3 * indicator_count) * (mention.author_probability + 0.2)

        best_mention = max(visible, key=score_mention)
    # Prefer a spelling with spaces and mixed case, then the visible spelling.
    name = (best_mention or declared[0]).name
    if " " not in name or not name.istitle():
        script = get_script(name)
        spellings = [name, *[mention.name for mention in declared + visible if get_script(mention.name) == script]]
        name = min(spellings, key=lambda name: (" " not in name, name.isupper() or name.islower()))
    groups = {mention.credit.source if mention.credit else mention.line.text for mention in declared + visible}
    return AuthorCandidate(name, key, declared, visible, best_mention, groups)
