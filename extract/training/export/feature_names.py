"""Records a model's input feature names in its ONNX file."""

import json
from collections.abc import Iterable
from pathlib import Path

import onnx

from _byline.extract.inference.models import FEATURE_NAMES_KEY


def write_feature_names(path: Path, names: Iterable[str]) -> None:
    """Store `names`, in column order, in the metadata of the ONNX file at `path`. The graph is unchanged."""
    model = onnx.load(path)
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    onnx.helper.set_model_props(model, metadata | {FEATURE_NAMES_KEY: json.dumps(list(names), separators=(",", ":"))})
    onnx.save(model, path)
