"""Mapping of lexicon term hashes back to the words that occur in pages, for display."""

from collections.abc import Iterator, Sequence

from cachetools import LRUCache
from sqlalchemy import Connection

from _byline.crawler.store.topics.pages import load_page_text
from _byline.crawler.topic.relevance_model import RelevanceModel, TrainingPage
from _byline.crawler.topic.vectorizer import VectorizedDocument, normalize_user_term
from _byline.crawler.topic.vectors import hash_term

# Terms below this fraction of the maximum weight do not affect classification and are not listed.
_MIN_RELATIVE_WEIGHT = 0.03
_MAX_CACHE_SIZE = 50_000


class SurfaceFormResolver:
    """Finds the surface form of each lexicon term in the examples and stored pages, and caches it."""

    def __init__(self, model: RelevanceModel) -> None:
        self._model = model
        topic = model.topic
        self._user_terms = {hash_term(normalize_user_term(word)): word for word in topic.lexicon | topic.keywords}
        self._cache: LRUCache[int, str] = LRUCache(_MAX_CACHE_SIZE)

    def resolve_terms(self, connection: Connection, pages: Sequence[TrainingPage]) -> dict[str, float]:
        """Return weights by surface form for the positive lexicon terms and all user terms.

        `pages` are the training pages; their texts are searched for terms that are not cached.
        """
        weights: dict[int, float] = {}
        for lexicon in reversed(self._model.lexicons.values()):
            scaled = lexicon.vector * (1 / lexicon.vector.weights.max(initial=1e-9))
            weights |= {
                term_id: weight
                for term_id, weight in scaled.to_dict().items()
                if weight >= _MIN_RELATIVE_WEIGHT or term_id in self._user_terms
            }
        surface_forms = {term_id: self._cache[term_id] for term_id in weights if term_id in self._cache}
        surface_forms |= self._user_terms
        missing_ids = weights.keys() - surface_forms.keys()
        for title, text, language in self._iter_source_texts(connection, pages, missing_ids):
            vectorizer = self._model.vectorizer.get_language_vectorizer(text, language)
            for term_id, surface_form in vectorizer.extract_surface_forms(f"{title or ''}\n{text}").items():
                self._cache.setdefault(term_id, surface_form)
                if term_id in missing_ids:
                    missing_ids.remove(term_id)
                    surface_forms[term_id] = surface_form
        # List excluded terms with weight 0, so that they stay excluded when the list is loaded as a lexicon.
        weights |= dict.fromkeys(self._model.excluded_terms.ids.tolist(), 0.0)
        return {
            surface_forms[term_id]: round(weight, 3) for term_id, weight in weights.items() if term_id in surface_forms
        }

    def _iter_source_texts(
        self, connection: Connection, pages: Sequence[TrainingPage], missing_ids: set[int]
    ) -> Iterator[tuple[str | None, str, str | None]]:
        """Yield (title, text, language) for each example and each of `pages` that has a term in `missing_ids`.

        The caller removes resolved ids from `missing_ids` during iteration, so that no text is loaded unnecessarily.
        """
        for example, document in zip(self._model.topic.examples, self._model.examples, strict=True):
            if _contains_any_term(document, missing_ids):
                yield example.title, example.text, example.language
        # The most recent pages are the most likely to contain the new terms.
        for page in reversed(pages):
            if _contains_any_term(page.document, missing_ids) and (row := load_page_text(connection, page.url)):
                yield row.title, row.text, row.language


def _contains_any_term(document: VectorizedDocument, term_ids: set[int]) -> bool:
    return bool(term_ids) and not term_ids.isdisjoint(document.vector.ids.tolist())
