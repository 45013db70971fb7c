"""The effect of HTML tags and attributes on text layout."""

import re
from functools import lru_cache

INLINE, SEPARATE, BLOCK, CODE, SKIPPED = range(5)

# Unlisted tags are inline, as in a browser.
DISPLAY_BY_TAG: dict[str, int] = {
    # CSS often separates these elements, so the source has no whitespace between them.
    **dict.fromkeys("a span time button label small".split(), SEPARATE),
    **dict.fromkeys(
        """address article aside blockquote body br caption center dd details dialog dir div dl dt fieldset figcaption
        figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr html legend li main menu nav noscript ol p section
        summary table tbody td tfoot th thead tr ul""".split(),
        BLOCK,
    ),
    **dict.fromkeys(("pre", "xmp"), CODE),
    **dict.fromkeys(
        """annotation annotation-xml audio base canvas datalist iframe link map meta noembed noframes rp rt script
        select style svg template textarea title video""".split(),
        SKIPPED,
    ),
}

# Skipped tags that contain page metadata.
METADATA_TAGS = frozenset(("base", "link", "meta", "script", "title"))
SENTENCE_ENDS = (".", "!", "?", "。", "！", "？")
# A soft hyphen is visible only at a line break, and would prevent a search from matching its word.
SOFT_HYPHEN = "\xad"
HEADINGS = frozenset("h1 h2 h3 h4 h5 h6".split())

# Attributes that describe an element's purpose. Their values form `Dom.class_names`.
CLASS_NAME_ATTRIBUTES = frozenset(
    "class id itemprop rel role property data-testid data-test data-component data-qa data-module slot align".split()
)

# Synthetic class names derived from the `style` and `hidden` attributes. The values are model vocabulary.
HIDDEN, SMALL_FONT, LARGE_FONT, BOLD_FONT = "unseen", "smallfont", "largefont", "boldfont"

_FONT_SIZE = re.compile(r"font-size:(\d{1,3}(?:\.\d{1,4})?)(px|pt|r?em|%)")
_PIXELS_PER_UNIT = {"px": 1, "pt": 4 / 3, "em": 16, "rem": 16, "%": 0.16}


@lru_cache(maxsize=2048)
def get_style_tokens(style: str) -> str:
    """Return synthetic class names for the visibility, font and alignment in the inline `style`."""
    style = style.lower().replace(" ", "")
    tokens = [""]
    if "display:none" in style or "visibility:hidden" in style:
        tokens.append(HIDDEN)
    if size := _FONT_SIZE.search(style):
        # Body text is 14 to 19 pixels on nearly every site.
        pixels = float(size[1]) * _PIXELS_PER_UNIT[size[2]]
        tokens.append(SMALL_FONT if pixels < 14 else LARGE_FONT if pixels > 19 else "")
    if "font-weight:bold" in style or "font-weight:700" in style:
        tokens.append(BOLD_FONT)
    if "text-align:center" in style:
        tokens.append("center")
    return " ".join(tokens)
