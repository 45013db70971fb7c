"""Match an element's tag and class names against the keyword groups in AUTHOR_CLASS_PATTERNS."""

import re
from functools import lru_cache

from _byline.extract.features.class_names import AUTHOR_CLASS_PATTERNS

CLASS_GROUP_BITS = {name: 1 << bit for bit, name in enumerate(AUTHOR_CLASS_PATTERNS)}
_CLASS_PATTERN = re.compile("|".join(f"({pattern})" for pattern in AUTHOR_CLASS_PATTERNS.values()))
# Longer class lists consist of utility classes, or of a post's tags and categories.
_MAX_CLASSES = 6


@lru_cache(maxsize=8192)
def get_class_group_bits(tag: str, class_names: str) -> int:
    """Return the union of CLASS_GROUP_BITS for the groups that match `tag` or the space-separated `class_names`."""
    if tag in ("body", "html", "article", "main"):
        return 0
    bits = _match_class_name(tag)
    for name in class_names[:300].split()[:_MAX_CLASSES]:
        bits |= _match_class_name(name)
    return bits


@lru_cache(maxsize=8192)
def _match_class_name(name: str) -> int:
    return sum({1 << (match.lastindex or 1) - 1 for match in _CLASS_PATTERN.finditer(name.lower())})
