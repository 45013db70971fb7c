"""Locates, loads and runs the model files."""

import json
import os
from collections.abc import Callable
from copy import copy
from functools import cache, cached_property
from itertools import zip_longest
from pathlib import Path
from typing import Any, Self

from numpy.typing import NDArray

from _byline.extract.errors import ModelError
from _byline.extract.inference.adapters import ADAPTERS_FILE, Adapter, load_adapters

# ONNX Runtime reads this when it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

SHIPPED_MODELS_DIRECTORY = Path(__file__).parents[2] / "models"
# The ONNX metadata entry with a JSON array of the model's input feature names, in column order.
FEATURE_NAMES_KEY = "feature_names"


class ModelSet:
    """A set of model files, each loaded once. A file is looked up in `directories`, then among the shipped models."""

    def __init__(self, *directories: Path) -> None:
        for directory in directories:
            if not directory.is_dir():
                raise ModelError(f"The models directory {directory} does not exist.")
        self.directories = (*directories, SHIPPED_MODELS_DIRECTORY)
        self._cache: dict[tuple[str, Callable[[Path], Any]], Any] = {}
        self._checked_feature_names: dict[str, tuple[str, ...]] = {}

    @cached_property
    def adapters(self) -> dict[str, Adapter]:
        """The adapters by site. The shipped models have none."""
        has_adapters = any((directory / ADAPTERS_FILE).is_file() for directory in self.directories)
        return self.load_file(ADAPTERS_FILE, load_adapters) if has_adapters else {}

    def with_adapters(self, adapters: dict[str, Adapter]) -> Self:
        """Return a copy that shares the loaded models and uses `adapters`."""
        models = copy(self)
        models.adapters = adapters
        return models

    def find_file(self, name: str) -> Path:
        """Return the path of the model file `name`. Raise `ModelError` if no directory contains it."""
        for directory in self.directories:
            if (directory / name).is_file():
                return directory / name
        raise ModelError(f"The model file {name} is not in {' or '.join(map(str, self.directories))}.")

    def load_file[T](self, name: str, loader: Callable[[Path], T]) -> T:
        """Return the cached result of calling `loader` on the model file `name`."""
        if (name, loader) not in self._cache:
            path = self.find_file(name)
            try:
                self._cache[name, loader] = loader(path)
            except Exception as error:  # ONNX Runtime and tokenizers have no common exception class
                raise ModelError(f"The model file {path} cannot be read: {error}") from error
        loaded: T = self._cache[name, loader]
        return loaded

    def run_model(
        self, name: str, inputs: dict[str, NDArray[Any]], feature_names: tuple[str, ...] = ()
    ) -> list[NDArray[Any]]:
        """Run the ONNX model in the file `name` on `inputs`, and return its outputs.

        `feature_names` names the input columns. Raise `ModelError` if the file stores different names. A file that
        stores none is not checked.
        """
        session = self.load_file(name, open_session)
        try:
            if feature_names != self._checked_feature_names.get(name):
                _check_feature_names(session, feature_names)
                self._checked_feature_names[name] = feature_names
            outputs: list[NDArray[Any]] = session.run(None, inputs)
        except Exception as error:
            raise ModelError(f"The model {self.find_file(name)} is incompatible with this release: {error}") from error
        return outputs


def get_stored_feature_names(session: Any) -> list[str] | None:
    """Return the feature names in the metadata of the ONNX Runtime `session`, or None if it has none."""
    value = session.get_modelmeta().custom_metadata_map.get(FEATURE_NAMES_KEY)
    return None if value is None else list(json.loads(value))


def _check_feature_names(session: Any, feature_names: tuple[str, ...]) -> None:
    stored_names = get_stored_feature_names(session)
    if stored_names is None:
        return
    for index, (stored, computed) in enumerate(zip_longest(stored_names, feature_names)):
        if stored != computed:
            raise ValueError(f"feature {index} is {stored!r} in the file and {computed!r} in the code.")


def open_session(path: Path, *, save_optimized: bool = False) -> Any:
    """Open a single-threaded ONNX Runtime session. With `save_optimized`, overwrite `path` with the optimized graph.

    The inputs are small, so extraction scales with processes and not with threads.
    """
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    # Input shapes differ for every page, so cached memory patterns would accumulate without being reused.
    options.enable_mem_pattern = False
    # Training has already applied all hardware-independent optimizations.
    levels = onnxruntime.GraphOptimizationLevel
    options.graph_optimization_level = levels.ORT_ENABLE_EXTENDED if save_optimized else levels.ORT_DISABLE_ALL
    options.optimized_model_filepath = str(path) if save_optimized else ""
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


def get_default_models() -> ModelSet:
    """Return the shipped models, overridden by the files in the directory that BYLINE_MODELS names."""
    return _get_model_set(os.environ.get("BYLINE_MODELS", ""))


@cache
def _get_model_set(directory: str) -> ModelSet:
    return ModelSet(Path(directory).expanduser()) if directory else ModelSet()
