"""Language detection, stop words and text normalization."""
