"""Tokenization, stemming and term extraction."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from itertools import combinations
from typing import TYPE_CHECKING, cast

from _byline.extract.language.stopwords import STOP_WORDS
from _byline.extract.summarization.language import LanguageProfile, get_language_profile

if TYPE_CHECKING:
    from rjieba import Jieba

_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
_HIRAGANA = "\u3041-\u309f"
_KATAKANA = "\u30a1-\u30fa\u30fc"
# Thai, Lao, Burmese and Khmer.
_SOUTHEAST_ASIAN = "\u0e01-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3"
# The `\w` class of `re` excludes vowel signs and combining accents, although they occur inside words.
_COMBINING_MARKS = "\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0df3"
UNSPACED_CHARACTER = re.compile(f"[{_HAN}{_HIRAGANA}{_KATAKANA}{_SOUTHEAST_ASIAN}]")
_UNSPACED_RUN = re.compile(f"([{_HAN}]+)|([{_HIRAGANA}]+|[{_KATAKANA}]+)|[{_SOUTHEAST_ASIAN}]+")
_KANA = re.compile(f"[{_HIRAGANA}]")
WORD = re.compile(rf"[\w{_COMBINING_MARKS}]+")
_ASCII_SEPARATOR_TABLE = bytes(code if chr(code).isalnum() or code > 127 else 32 for code in range(256)).lower()

# Higher than any frequency in jieba's dictionary, so that a domain term wins over other segmentations.
_DOMAIN_TERM_FREQUENCY = 5_000_000
# Entries per memoized term function. The limit keeps memory use constant in a long crawl.
TERM_CACHE_SIZE = 60_000
# Characters sampled to guess the language.
_LANGUAGE_SAMPLE_LENGTH = 1000
# Longer tokens are hashes or encoded data.
_MAX_WORD_LENGTH = 40
# Attribution words, which are frequent in news text but unrelated to its subject.
REPORTING_WORDS = frozenset(
    {
        "said",
        "say",
        "says",
        "told",
        "added",
        "according",
        "mr",
        "mrs",
        "本报",
        "本报讯",
        "本报记者",
        "记者",
        "通讯员",
        "表示",
    }
)
# Fragments of English contractions such as "don't" and "we've" after splitting at the apostrophe.
_CLITIC = re.compile("ll|ve|re|don|(?:did|does|is|was|are|were|has|could|would|should)n")


class TextAnalyzer:
    """Extracts terms from text in one `language`. Each of `domain_terms` is also indexed as a single term."""

    def __init__(self, language: LanguageProfile, domain_terms: Iterable[str] = ()) -> None:
        self.language = language
        terms = [fold_text(term) for term in domain_terms]
        self._domain_words = frozenset(re.findall(f"[{_HAN}]+", " ".join(terms)))
        self._unspaced_terms = {term for term in terms if UNSPACED_CHARACTER.match(term) and term.isalpha()}
        # Keep the words of a domain term even if they are stop words, numbers or single letters, as in "vitamin A".
        self._protected_words = {word for words in map(self.split_words, terms) for word in words[-1:]}
        self._protected_words |= {
            word for term in terms for word in WORD.findall(term) if word not in language.stop_words
        }
        # Each instance has its own caches, because the results depend on `language` and `domain_terms`.
        self._get_stem = lru_cache(TERM_CACHE_SIZE)(self._compute_stem)
        self._get_token_stems = lru_cache(TERM_CACHE_SIZE)(self._stem_token)
        self._get_compound_parts = lru_cache(TERM_CACHE_SIZE)(self._find_compound_parts)
        self._phrases: dict[str, dict[str, list[str]]] = {}
        for term in terms:
            if len(stems := self._extract_content_stems(term)) > 1:
                self._phrases.setdefault(stems[0], {})[" ".join(stems)] = stems

    def split_words(self, text: str) -> list[str]:
        """Return the lowercase words of `text` in order."""
        return WORD.findall(self.segment_text(fold_text(text).replace("_", " ")))

    def segment_text(self, text: str, *, use_bigrams: bool = True) -> str:
        """Return `text` with spaces between words.

        Chinese is segmented with jieba. Other unspaced scripts, except kana, give character bigrams if `use_bigrams`.
        """
        if not UNSPACED_CHARACTER.search(text):
            return text
        # Do not load the jieba dictionary for an isolated Chinese name in a page in another language.
        is_chinese = self.language.code == "zh" or (
            self.language.code != "ja" and bool(self._domain_words) and not _KANA.search(text)
        )

        def split_run(run: re.Match[str]) -> list[str]:
            han, kana = run.groups()
            if han and is_chinese:
                return self.segmenter.cut(han)
            return [run[0]] if kana or not use_bigrams else [run[0][i : i + 2] for i in range(max(1, len(run[0]) - 1))]

        return _UNSPACED_RUN.sub(lambda run: f" {' '.join(split_run(run))} ", text)

    def stem_word(self, word: str) -> str:
        """Return the stem of `word`, an item from `split_words`, or "" if it is not a content word."""
        return self._get_stem(word)

    def extract_terms(self, text: str) -> list[str]:
        """Return the content word stems of `text`, each followed by the domain terms that start at it or are in it."""
        stems = self._extract_content_stems(text)
        has_compounds = bool(self._unspaced_terms) and not text.isascii()
        if not has_compounds and self._phrases.keys().isdisjoint(stems):
            return stems
        terms = []
        for start, stem in enumerate(stems):
            terms.append(stem)
            if stem in self._phrases:
                phrases = self._phrases[stem].items()
                terms += [term for term, parts in phrases if stems[start : start + len(parts)] == parts]
            if has_compounds:
                terms += self._get_compound_parts(stem)
        return terms

    def normalize_term(self, phrase: str) -> str:
        """Return the term that `extract_terms` produces for `phrase`, a word or a domain term."""
        return " ".join(self._extract_content_stems(phrase))

    def _extract_content_stems(self, text: str) -> list[str]:
        if not text.isascii() and UNSPACED_CHARACTER.search(text):
            return self._stem_text(text).split()
        # Splitting at ASCII punctuation and looking up each token is several times faster than a regular expression.
        tokens = text.encode(errors="replace").translate(_ASCII_SEPARATOR_TABLE).decode().split()
        return " ".join(map(self._get_token_stems, tokens)).split()

    def _stem_token(self, token: str) -> str:
        return self._compute_stem(token) if token.isascii() else self._stem_text(token)

    def _stem_text(self, text: str) -> str:
        return " ".join(map(self._get_stem, self.split_words(text)))

    def _compute_stem(self, word: str) -> str:
        if word not in self._protected_words:
            if word in self.language.stop_words or _CLITIC.fullmatch(word) or word.isdigit():
                return ""
            # A single Han character can be a word. Hiragana-only tokens are inflections and particles.
            if (
                len(word) > _MAX_WORD_LENGTH
                or (len(word) == 1 and not UNSPACED_CHARACTER.match(word))
                or _KANA.match(word)
            ):
                return ""
        return self.language.stem_word(word)

    def _find_compound_parts(self, stem: str) -> list[str]:
        parts = {stem[start:end] for start, end in combinations(range(len(stem) + 1), 2)} - {stem}
        return sorted(parts & self._unspaced_terms)

    @cached_property
    def segmenter(self) -> Jieba:
        """The Chinese segmenter, with the domain terms added to its dictionary."""
        return _load_segmenter(self._domain_words)


def fold_text(text: str) -> str:
    """Return `text` in lowercase NFKC form without soft hyphens."""
    return unicodedata.normalize("NFKC", text).replace("İ", "i").replace("\xad", "").lower()


def guess_language(text: str) -> str:
    """Return a language code for `text`, based on its script or else on its stop words."""
    sample = text[:_LANGUAGE_SAMPLE_LENGTH].lower()
    if len(UNSPACED_CHARACTER.findall(sample)) * 5 > len(sample):
        return "ja" if _KANA.search(sample) else "zh"
    words = WORD.findall(sample)
    # English is the first key of STOP_WORDS, so it wins ties.
    return max(STOP_WORDS, key=lambda code: sum(word in STOP_WORDS[code] for word in words))


def get_analyzer(text: str, language: str | None) -> TextAnalyzer:
    """Return the shared analyzer without domain terms for `language`, which is guessed from `text` if None."""
    return _get_shared_analyzer(get_language_profile(language or guess_language(text)))


@cache
def _get_shared_analyzer(language: LanguageProfile) -> TextAnalyzer:
    return TextAnalyzer(language)


@lru_cache(maxsize=2)
def _load_segmenter(domain_words: frozenset[str]) -> Jieba:
    import rjieba  # Imported lazily because its dictionary takes 30 MB.

    if not domain_words:
        # Importing rjieba creates a default segmenter, whose methods are module-level functions.
        return cast("Jieba", rjieba)
    segmenter = rjieba.Jieba()
    for word in domain_words:
        # A single-character term would split every word that contains it.
        if len(word) > 1:
            segmenter.add_word(word, _DOMAIN_TERM_FREQUENCY, "n")
    return segmenter
