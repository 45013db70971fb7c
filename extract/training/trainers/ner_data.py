"""Build the NER model's training samples, from generated and real lines, and its tokenizer."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from tokenizers import Tokenizer, models, normalizers

from _byline.extract.authors.class_groups import CLASS_GROUP_BITS, get_class_group_bits
from _byline.extract.authors.declared import get_declared_credits
from _byline.extract.authors.keywords import AUTHOR_LABELS, CONJUNCTIONS, OTHER_ROLE_LABELS, is_unspaced
from _byline.extract.authors.lines import CreditLine, find_landmarks, select_byline_lines
from _byline.extract.authors.names import clean_name, get_cached_name_key, is_organization
from _byline.extract.authors.ner import LABELS, ORG_INSIDE, ORG_START, OTHER, OUTSIDE, PERSON_INSIDE, PERSON_START
from _byline.extract.document import Document
from _byline.extract.training.augmentation.bylines import BylineGenerator, BylineSegment, load_languages

# A word's target is a bit mask of the acceptable labels, because real pages are only partially labeled.
_ANY = (1 << len(LABELS)) - 1
_NO_AUTHOR = 1 << OUTSIDE | 1 << OTHER
_TARGETS = {
    "": (1 << OUTSIDE, 1 << OUTSIDE),
    "neither": (_NO_AUTHOR, _NO_AUTHOR),
    "other": (1 << OTHER, 1 << OTHER),
    "person": (1 << PERSON_START, 1 << PERSON_INSIDE),
    "organization": (1 << ORG_START, 1 << ORG_INSIDE),
    "author": (1 << PERSON_START | 1 << ORG_START, 1 << PERSON_INSIDE | 1 << ORG_INSIDE),
}
_NAME_ROLES = ("person", "organization", "other")
# A word enters the vocabulary if it occurs more than once per this many generated lines.
_MAX_LINES_PER_WORD = 4000
_MAX_NAME_WORDS = 9


class NerSample(NamedTuple):
    """A line, with one target bit mask per word."""

    line: CreditLine
    targets: list[int]


def generate_samples(count: int, seed: int) -> Iterator[NerSample]:
    """Yield `count` generated samples. Languages are drawn in proportion to their `share`."""
    rng = random.Random(seed)
    generators = [BylineGenerator(language, rng) for language in load_languages().values()]
    methods = [
        BylineGenerator.generate_byline,
        BylineGenerator.generate_negative,
        BylineGenerator.generate_opening,
        BylineGenerator.generate_ending,
        BylineGenerator.generate_declared_credit,
        BylineGenerator.generate_biography,
    ]
    for generator in rng.choices(generators, [generator.language.share for generator in generators], k=count):
        method = rng.choices(methods, (10, 5, 1, 1, 2, 0.6) if generator.space else (10, 5, 3, 3, 1, 0.4))[0]
        yield _build_sample(
            generator.vary_script(method(generator)),
            rng,
            is_declared=method is BylineGenerator.generate_declared_credit or rng.random() < 0.04,
        )


def _build_sample(segments: list[BylineSegment], rng: random.Random, *, is_declared: bool) -> NerSample:
    case_draw = rng.random()
    # Real pages wrap anywhere from none to all of a byline's segments in separate elements.
    markup_probability = 0 if is_declared else rng.choice((0, 0.3, 0.9))
    text, boundaries = "", {0}
    roles: list[tuple[int, str]] = []
    for segment in segments:
        segment_text = segment.text.upper() if case_draw < 0.02 or (case_draw < 0.06 and segment.role) else segment.text
        segment_text = segment_text.lower() if case_draw > 0.985 else segment_text
        if segment_text.strip() and rng.random() < markup_probability * (1 if segment.role else 0.4):
            boundaries |= {len(text), len(text) + len(segment_text)}
        # On real pages, a name followed by a space and a capitalized word nearly always ends at an element boundary.
        follows_name = bool(text.strip()) and roles[len(text.rstrip()) - 1][1] in _NAME_ROLES
        if (
            follows_name
            and text.endswith(" ")
            and segment_text[:1].isupper()
            and not is_declared
            and rng.random() < 0.8
        ):
            boundaries.add(len(text))
        roles += [(len(text), segment.role)] * len(segment_text)
        text += segment_text
    starts = sorted({boundary + text.startswith(" ", boundary) for boundary in boundaries if boundary < len(text)})
    line = CreditLine(text, starts, block=-1 if is_declared else 0)
    return NerSample(line, [_TARGETS[roles[end - 1][1]][start > roles[end - 1][0]] for start, end in line.word_spans])


def extract_page_samples(
    document: Document, authors: Sequence[str], given_names: frozenset[str]
) -> Iterator[NerSample]:
    """Yield the lines that inference would tag in `document`, with targets at the occurrences of `authors`."""
    names = {get_cached_name_key(name): name for author in authors if (name := clean_name(author))}
    credits = [CreditLine(text) for text in dict.fromkeys(credit.text for credit in get_declared_credits(document))]
    for line in credits + select_byline_lines(document, find_landmarks(document)):
        targets = _build_author_targets(line, names, given_names)
        if line.block < 0 and set(targets) == {_NO_AUTHOR}:
            continue
        has_author = set(targets) != {_NO_AUTHOR}
        for word in _iter_ambiguous_words(document, line, given_names, has_author):
            targets[word] = _ANY if targets[word] == _NO_AUTHOR else targets[word]
        if line.word_spans:
            yield NerSample(line, targets)


def _iter_ambiguous_words(
    document: Document, line: CreditLine, given_names: frozenset[str], has_author: bool
) -> Iterator[int]:
    """Yield the indexes of words in `line` that may belong to an unlabeled name.

    Labels omit some co-authors and the bylines of other articles, so these words are not used as negatives.
    """
    words = [line.text[start:end] for start, end in line.word_spans]
    is_in_name = False
    for index, (word, (start, _)) in enumerate(zip(words, line.word_spans, strict=True)):
        before = (
            line.text[max(start - 4, 0) : start] if is_unspaced(word) else " ".join(words[max(index - 2, 0) : index])
        )
        is_name_like = word[0].isupper() and (word.lower() in given_names or word.lower() not in _get_common_words())
        if OTHER_ROLE_LABELS.matches_text(before):
            is_in_name = False
        elif has_author:
            follows_name = index > 0 and (words[index - 1] == "," or words[index - 1] in CONJUNCTIONS)
            is_in_name = word[0].isupper() and (is_in_name or (follows_name and word.lower() in given_names))
        elif AUTHOR_LABELS.matches_text(before) or (is_name_like and (len(words) <= 6 or word.lower() in given_names)):
            is_in_name = True
        elif word.islower() or word[0].isdigit() or word in "|:（）()，。":
            is_in_name = False
        if is_in_name or (not has_author and _has_author_markup(document, line, start)):
            yield index


@cache
def _get_common_words() -> frozenset[str]:
    return frozenset(word for language in load_languages().values() for word in language.words)


def substitute_names(sample: NerSample, generator: BylineGenerator) -> NerSample | None:
    """Return a copy of `sample` with generated person names, so that the model learns contexts and not names.

    Return None if the sample has no person name, or has ambiguous words or other kinds of names.
    """
    line, targets = sample
    start_target, inside_target = _TARGETS["person"]
    if start_target not in targets or _ANY in targets:
        return None
    segments: list[BylineSegment] = []
    previous_end = 0
    for (start, end), target in zip(line.word_spans, targets, strict=True):
        if target == start_target:
            segments += [
                BylineSegment(line.text[previous_end:start], "neither"),
                BylineSegment(generator.generate_person_name(), "person"),
            ]
        elif target not in (inside_target, _NO_AUTHOR):
            return None
        if target != _NO_AUTHOR:
            previous_end = end
    return _build_sample(
        [*segments, BylineSegment(line.text[previous_end:], "neither")], generator.random, is_declared=line.block < 0
    )


def _has_author_markup(document: Document, line: CreditLine, offset: int) -> bool:
    dom, node = document.dom, line.get_node_at(offset)
    bits = get_class_group_bits(dom.tags[node], dom.class_names[node])
    bits |= get_class_group_bits("", dom.class_names[dom.parents[node]])
    author_bits = CLASS_GROUP_BITS["author"] | CLASS_GROUP_BITS["byline"] | CLASS_GROUP_BITS["name"]
    return len(line.word_spans) <= 4 and bool(bits & author_bits)


def _build_author_targets(line: CreditLine, names: dict[str, str], given_names: frozenset[str]) -> list[int]:
    targets = [_NO_AUTHOR] * len(line.word_spans)
    keys = [get_cached_name_key(line.text[start:end]) for start, end in line.word_spans]
    for first in range(len(keys)):
        key = ""
        for last in range(first, min(first + _MAX_NAME_WORDS, len(keys)) if keys[first] else 0):
            key += keys[last]
            if name := names.get(key):
                is_person = name.split()[0].lower() in given_names or is_unspaced(name)
                start_target, inside_target = _TARGETS[
                    "organization" if is_organization(name) else "person" if is_person else "author"
                ]
                targets[first : last + 1] = [start_target] + [inside_target] * (last - first)
                break
    return targets


def build_tokenizer(samples: Sequence[NerSample]) -> Tokenizer:
    """Return a word-level tokenizer for each language's common words and the frequent tokens of `samples`."""
    counts = Counter(line.text[start:end].lower() for line, _ in samples for start, end in line.word_spans)
    words = {
        word for word, count in counts.items() if count * _MAX_LINES_PER_WORD > len(samples) and not word[0].isdigit()
    }
    words.update(
        word for language in load_languages().values() for word in language.common_words if not is_unspaced(word)
    )
    words |= {"0", "00", "0000", "00:00", "0:00", "0000-00-00", "00.00.0000", "00/00/0000"}
    vocabulary = {word: index for index, word in enumerate(["[UNK]", "[CLS]", "[SEP]", *sorted(words)])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "[UNK]"))
    tokenizer.normalizer = normalizers.Lowercase()
    return tokenizer
