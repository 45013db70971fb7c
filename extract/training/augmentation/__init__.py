"""Synthetic training data and perturbations of real pages."""
