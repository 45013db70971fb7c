"""Exceptions raised by extraction."""


class ExtractionError(Exception):
    """Base class of extraction errors. The message is suitable for display to the user."""


class LimitError(ExtractionError):
    """The page exceeds a documented size, depth or element limit. Such pages are rejected, never truncated."""


class LanguageMismatchError(ExtractionError):
    """The page is not in one of the requested languages, so the models were not run."""


class ModelError(ExtractionError):
    """A model file is missing, corrupt or incompatible with this release."""
