"""Reduces each formula to one <math> element whose only content is its TeX source.

Pages contain a formula up to three times: as TeX, as MathML, and as styled glyphs or an image.
"""

import re
from itertools import chain, islice

from turbohtml import Element, Node, Text

# The tags of the elements that `normalize_formula` inspects.
FORMULA_TAGS = ("math", "script", "img")

_FORMULA_IMAGE_CLASS = re.compile(r"(?:^|[ -])(?:latex|tex|math)(?:$|[ -])|ql-img")
_STYLE_WRAPPER = re.compile(r"\{\\(?:display|text)style (.*)\}")
_MAX_WRAPPER_LEVELS, _MAX_WRAPPER_CHILDREN, _MAX_MATHML_DEPTH = 3, 10, 50
# The TeX template and the argument count of MathML layout elements.
_TEMPLATES = {
    "mfrac": (r"\frac{%s}{%s}", 2),
    "mroot": (r"{%s}^{1/{%s}}", 2),
    "msub": ("%s_{%s}", 2),
    "msup": ("%s^{%s}", 2),
    "msubsup": ("%s_{%s}^{%s}", 3),
    "munder": ("%s_{%s}", 2),
    "mover": ("%s^{%s}", 2),
    "munderover": ("%s_{%s}^{%s}", 3),
}
# The TeX before, between and after the children of MathML list elements.
_DELIMITERS = {
    "msqrt": (r"\sqrt{", "", "}"),
    "mfenced": ("(", ",", ")"),
    "mtable": (r"\begin{matrix}", r" \\ ", r"\end{matrix}"),
    "mtr": ("", " & ", ""),
}
# Function application, and invisible times, separator and plus.
_INVISIBLE_OPERATORS = str.maketrans("", "", "\u2061\u2062\u2063\u2064")


def normalize_formula(element: Element) -> None:
    """If `element`, whose tag is in FORMULA_TAGS, is a formula, replace it and its duplicates with one <math>."""
    if element.tag == "math":
        annotation = element.select_one('annotation[encoding*="tex" i]')
        tex = (annotation.text if annotation else element.attr("alttext")) or _convert_mathml(element, 0)
        _replace_element(_find_outermost_wrapper(element), tex, is_display=element.attr("display") == "block")
    elif element.tag == "script":
        if (script_type := element.attr("type") or "").startswith("math/tex"):
            # MathJax 2 inserts its preview and its output before the script.
            for sibling in list(islice(element.previous_siblings, 2)):
                if isinstance(sibling, Element) and "MathJax" in (sibling.attr("class") or ""):
                    sibling.clear()
            _replace_element(element, element.text, is_display="display" in script_type)
    elif _FORMULA_IMAGE_CLASS.search(element.attr("class") or "") and (alt := element.attr("alt")):
        _replace_element(element, alt, is_display=False)


def _replace_element(element: Element, tex: str, *, is_display: bool) -> None:
    tex = " ".join(tex.strip().removeprefix("% <![CDATA[").removesuffix("%]]>").split())
    if match := _STYLE_WRAPPER.fullmatch(tex):
        tex = match[1]
    if tex and element.parent is not None:
        element.replace_with(Element("math", {"display": "block" if is_display else "inline"}, [Text(tex)]))


def _find_outermost_wrapper(math: Element) -> Element:
    """Return the ancestor that contains only `math` and its visual duplicate, which is aria-hidden; or `math`."""
    element = math
    for _ in range(_MAX_WRAPPER_LEVELS):
        parent = element.parent
        if not isinstance(parent, Element) or not parent.tag.startswith(("span", "div", "mjx-")):
            break
        # Iterating over `parent` would copy all its children, for each formula.
        siblings = list(islice(chain(element.previous_siblings, element.next_siblings), _MAX_WRAPPER_CHILDREN))
        if len(siblings) == _MAX_WRAPPER_CHILDREN:
            break
        if others := [sibling for sibling in siblings if not _is_blank(sibling)]:
            return parent if all(map(_is_aria_hidden, others)) else math
        element = parent
    return math


def _is_blank(node: Node) -> bool:
    return not isinstance(node, Element) and not (isinstance(node, Text) and node.data.strip())


def _is_aria_hidden(node: Node) -> bool:
    return isinstance(node, Element) and node.attr("aria-hidden") == "true"


def _convert_mathml(element: Element, depth: int) -> str:
    """Return TeX for the presentation MathML `element`."""
    children = [child for child in element if isinstance(child, Element)]
    if not children or depth == _MAX_MATHML_DEPTH:
        return element.text.strip().translate(_INVISIBLE_OPERATORS)
    parts = [_convert_mathml(child, depth + 1) for child in children if not child.tag.startswith("annotation")]
    template, argument_count = _TEMPLATES.get(element.tag, ("", -1))
    if len(parts) == argument_count:
        return template % tuple(parts)
    opening, separator, closing = _DELIMITERS.get(element.tag, ("", "", ""))
    return opening + separator.join(parts) + closing
