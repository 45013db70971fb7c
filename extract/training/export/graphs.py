"""Offline optimization of exported ONNX graphs."""

from pathlib import Path

from _byline.extract.inference.models import open_session


def optimize_graph(path: Path) -> None:
    """Apply constant folding and operator fusion to the model at `path` in place, to reduce its load time."""
    open_session(path, save_optimized=True)
