"""Tests for the author ranker's input columns."""

from dataclasses import replace

import pytest

from _byline.extract.authors import extract_authors, features, selection
from _byline.extract.authors.features import AUTHOR_FEATURE_NAMES, build_candidate_features
from _byline.extract.errors import ModelError
from _byline.extract.inference.models import ModelSet
from tests.extract.authors.pages import ANN, BY_ANN, build_article_json_ld, build_page
from tests.extract.fixed_scores import build_fixed_document


@pytest.fixture
def document():
    """Return a document with one declared and one visible candidate."""
    return build_fixed_document(build_page(head=build_article_json_ld("Piet Hallam"), top=BY_ANN), byline=[f"By {ANN}"])


def get_feature_vectors(document):
    return [candidate.features for candidate, _ in build_candidate_features(document, None, None)]


def test_feature_rows_contain_exactly_the_declared_names(document):
    rows = [row for _, row in build_candidate_features(document, None, None)]
    assert [sorted(row) for row in rows] == [sorted(AUTHOR_FEATURE_NAMES)] * 2


def test_feature_vectors_do_not_depend_on_dict_order(document, monkeypatch):
    expected = get_feature_vectors(document)
    get_name_features = features.get_name_features
    monkeypatch.setattr(features, "get_name_features", lambda *args: dict(reversed(get_name_features(*args).items())))
    assert get_feature_vectors(document) == expected


def test_reordered_feature_names_raise_model_error(document, monkeypatch):
    monkeypatch.setattr(selection, "AUTHOR_FEATURE_NAMES", AUTHOR_FEATURE_NAMES[::-1])
    with pytest.raises(ModelError, match=r"authors\.onnx"):
        extract_authors(replace(document, models=ModelSet()), title=None, site_name=None)
