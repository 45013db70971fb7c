"""Train, adapt and export the extraction models from labeled datasets."""
