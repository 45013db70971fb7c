"""Training procedures for each model."""
