"""Loads and runs the ONNX models."""
