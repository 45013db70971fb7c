"""Block features. Training and inference compute them with the same code."""

from _byline.extract.features.matrix import Features, build_features

__all__ = ["Features", "build_features"]
