import shutil

import onnx
import pytest

from _byline.extract import ModelError
from _byline.extract.inference.models import SHIPPED_MODELS_DIRECTORY, ModelSet
from _byline.extract.inference.page_kind import KIND_RANKER_FEATURES
from _byline.extract.pipeline import extract, extract_page
from _byline.extract.training.export.feature_names import write_feature_names
from tests.extract.sample_article import (
    build_html,
)


def test_corrupt_model_file_raises_model_error(tmp_path):
    (tmp_path / "blocks.onnx").write_bytes(b"not a model")
    with pytest.raises(ModelError, match=r"blocks\.onnx cannot be read"):
        extract_page(build_html(), models=ModelSet(tmp_path))


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (KIND_RANKER_FEATURES[::-1], "feature 0 is 'max_date_score' in the file and 'kind_index' in the code"),
        (KIND_RANKER_FEATURES[:-1], "is None in the file and 'max_date_score' in the code"),
    ],
    ids=["reordered", "added"],
)
def test_different_feature_names_raise_model_error(tmp_path, names, message):
    write_feature_names(shutil.copy(SHIPPED_MODELS_DIRECTORY / "kind_ranker.onnx", tmp_path), names)
    with pytest.raises(ModelError, match=rf"kind_ranker\.onnx is incompatible.*{message}"):
        extract_page(build_html(), models=ModelSet(tmp_path))


def test_model_file_without_feature_names_loads(tmp_path):
    model = onnx.load(SHIPPED_MODELS_DIRECTORY / "kind_ranker.onnx")
    del model.metadata_props[:]
    onnx.save(model, tmp_path / "kind_ranker.onnx")
    assert extract_page(build_html(), models=ModelSet(tmp_path)).page == extract(build_html())
