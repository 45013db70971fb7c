import pytest

from _byline.extract.inference.models import SHIPPED_MODELS_DIRECTORY, get_stored_feature_names, open_session


@pytest.mark.parametrize("model", ["authors", "date", "image", "kind_ranker", "listing", "title"])
def test_shipped_ranker_stores_unique_name_for_each_column(model):
    session = open_session(SHIPPED_MODELS_DIRECTORY / f"{model}.onnx")
    names = get_stored_feature_names(session)
    assert len(names) == len(set(names)) == session.get_inputs()[0].shape[1]


@pytest.mark.parametrize("model", ["blocks", "kind"])
def test_shipped_block_model_stores_feature_names(model):
    assert get_stored_feature_names(open_session(SHIPPED_MODELS_DIRECTORY / f"{model}.onnx"))
