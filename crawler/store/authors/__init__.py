"""Credits, the authors that are derived from them, and their profiles."""
