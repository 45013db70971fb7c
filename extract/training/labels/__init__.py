"""Convert page labels to training targets."""
