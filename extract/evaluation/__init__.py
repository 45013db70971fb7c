"""Labelled datasets and accuracy metrics. Inference does not import this package."""
