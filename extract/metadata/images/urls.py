"""Image URLs from `src`, `srcset`, <picture> and lazy-loading attributes."""

import re
from functools import lru_cache
from itertools import islice

from _byline.extract.html.parser import Element

MAX_SOURCE_ELEMENTS = 3

# Each lazy-loading library uses its own attribute name.
_LAZY_ATTRIBUTES = ("original", "lazy", "lazyload", "lazy-load", "echo", "url", "image", "img", "file")
_FALLBACK_KEYWORDS = ("fallback", "low", "thumb", "error", "default", "placeholder", "small", "video")
_SRCSET_ATTRIBUTES = ("data-srcset", "data-lazy-srcset", "srcset")
_DESCRIPTOR_PATTERN = re.compile(r" (\d{1,5}(?:\.\d{1,3})?)[wx]\s?(?:,|$)", re.A)
_PLACEHOLDER_PATTERN = re.compile(
    r"placeholder|blank\.|spacer|transparent|lazy[_.-]|loading\.|1x1\.|pixel\.|gr[ae]y\.|empty\."
)
# The size suffix that an image server appends to a file name.
_SIZE_SUFFIX_PATTERN = re.compile(r"[-_]\d{2,4}x\d{2,4}|-[sw]\d{3,4}\b(?:-c\d\d)?|-scaled|@2x")


def get_source_url(image: Element, attribute_names: list[str]) -> tuple[str, bool]:
    """Return the URL of `image` ("" if none), and whether it comes from a lazy-loading attribute."""
    for name in sorted(filter(_is_lazy_attribute, attribute_names), key="data-src".__ne__):
        if _is_image_url(url := image.get(name, "").strip()) and ("/" in url or "." in url):
            return url, True
    return url if _is_image_url(url := image.get("src", "").strip()) else "", False


@lru_cache(maxsize=512)
def _is_lazy_attribute(name: str) -> bool:
    is_url_attribute = name[1:].endswith("src") or name.removeprefix("data-") in _LAZY_ATTRIBUTES
    return is_url_attribute and not any(word in name for word in _FALLBACK_KEYWORDS)


def find_largest_source(image: Element, *, is_in_picture: bool) -> tuple[str, float]:
    """Return the URL and width of the largest srcset entry of `image`, or of its <picture> if `is_in_picture`."""
    picture = next(image.iterancestors("picture"), None) if is_in_picture else None
    if largest_source := _get_largest_source(image):
        return largest_source
    sources = () if picture is None else map(_get_largest_source, islice(picture.iter("source"), MAX_SOURCE_ELEMENTS))
    return max(filter(None, sources), key=lambda source: source[1], default=("", 0))


def _get_largest_source(source: Element) -> tuple[str, float] | None:
    for name in _SRCSET_ATTRIBUTES:
        if srcset := source.get(name):
            width, url = _parse_largest_descriptor(srcset)
            if _is_image_url(url):
                # A descriptor up to 4 is a pixel density, not a width.
                return url, width if width > 4 else 0
    return None


def _parse_largest_descriptor(srcset: str) -> tuple[float, str]:
    """Return the largest descriptor in `srcset` and its URL. A URL may contain commas, so only whitespace ends it."""
    parts = _DESCRIPTOR_PATTERN.split(srcset)
    sizes = [float(size) for size in parts[1::2]] or [0]
    largest_index = sizes.index(max(sizes))
    return sizes[largest_index], "".join(parts[2 * largest_index].split()[-1:]).strip(",")


def _is_image_url(url: str) -> bool:
    return (
        len(url) > 4
        and not url.startswith(("data:", "{", "about:"))
        and not _PLACEHOLDER_PATTERN.search(url, len(url) - 30)
    )


def get_image_key(url: str) -> str:
    """Return a key shared by all sizes of the image at `url`: a long file name if it has one, else the URL."""
    path = url.partition("?")[0]
    stem, dot, extension = path.rpartition("/")[2].partition(".")
    stem = _SIZE_SUFFIX_PATTERN.sub("", stem)
    if dot and len(stem) > 14:
        return stem
    return (
        _SIZE_SUFFIX_PATTERN.sub("", path)
        if dot and extension.lower() in ("jpg", "jpeg", "png", "webp", "gif", "avif")
        else url
    )
