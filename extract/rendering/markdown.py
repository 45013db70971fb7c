"""Renders one block as a line of Markdown, with its emphasis, links, formulas, images and footnote references."""

import re
from collections.abc import Mapping
from functools import cached_property
from itertools import groupby
from urllib.parse import quote

from _byline.extract.document import Document
from _byline.extract.page import Image
from _byline.extract.rendering.inline import get_visible_runs, make_code_fence

_DELIMITERS = {
    **dict.fromkeys(("b", "strong"), "**"),
    **dict.fromkeys(("i", "em"), "*"),
    **dict.fromkeys(("del", "s", "strike"), "~~"),
    **dict.fromkeys(("code", "kbd"), "`"),
    "a": "[",
}
# The style of a text run that is already Markdown.
_VERBATIM = "verbatim"
_SPECIAL = re.compile(r"[\\`*_\[\]<~|]|&(?=#?\w{1,32};)")
_LINE_START = re.compile(r"^(\d{1,9}(?=[.)](?: |$))|(?=[#>=]|[-+](?:[- ]|$)))", re.MULTILINE)
# TeX that a script would typeset. The groups are display, display, inline and, on a page with such a script, inline.
_DELIMITED_TEX = re.compile(
    r"\$\$([^$]{1,2000})\$\$|\\\[((?:[^\\]|\\[^\[\]]){1,2000})\\\]|\\\(((?:[^\\]|\\[^()]){1,2000})\\\)"
    r"|(?<![\w$])\$([^\s$](?:[^$]{0,500}[^\s$])?)\$(?![\w$])"
)
_TEX_SCRIPT_NAMES = ("MathJax", "mathjax", "katex")
# TeX ignores a space at these positions, which keeps a renderer without math support from finding HTML or a link.
_MARKUP_IN_TEX = re.compile(r"(?<=<)(?=[^\s\\\d=])|(?<=\])(?=\()")

# A Markdown delimiter and, for a link, its URL.
type InlineStyle = tuple[str, str]
type StyledRun = tuple[tuple[InlineStyle, ...], str]


class LineRenderer:
    """Renders the blocks of one document."""

    def __init__(self, document: Document, replacements: Mapping[int, str], insertions: Mapping[int, str]) -> None:
        """`replacements` and `insertions` map a text run to the Markdown that replaces it or precedes it."""
        self._document, self._dom = document, document.dom
        self._replacements, self._insertions = replacements, insertions

    def render_line(self, block: int) -> str:
        """Return `block` as one line of Markdown."""
        dom = self._dom
        runs: list[StyledRun] = []
        for run, nodes in get_visible_runs(dom, block):
            if run in self._insertions:
                runs.append((((_VERBATIM, ""),), self._insertions[run]))
            if run in self._replacements:
                runs.append((((_VERBATIM, ""),), self._replacements[run]))
            elif nodes and dom.tags[nodes[0]] == "math":
                tex, is_display = dom.text_runs[run], dom.elements.nodes[nodes[0]].attr("display") == "block"
                formula = _format_formula(tex, is_display=is_display) + " " * tex[-1].isspace()
                runs.append(((*self._get_styles(nodes, allow_code=False), (_VERBATIM, "")), formula))
            else:
                runs.append((self._get_styles(nodes) if nodes else (), dom.text_runs[run]))
        return _escape_line_starts(" ".join(self._apply_styles(runs).split()))

    def _get_styles(self, nodes: list[int], *, allow_code: bool = True) -> tuple[InlineStyle, ...]:
        styles: dict[str, str] = {}
        for node in reversed(nodes):
            delimiter = _DELIMITERS.get(self._dom.tags[node])
            if delimiter == "[":
                href = self._dom.elements.nodes[node].attr("href")
                if href and not href.startswith("#") and (url := self._document.resolve_url(href)):
                    styles[delimiter] = _escape_url(url)
            elif delimiter and (allow_code or delimiter != "`"):
                styles[delimiter] = ""
        # Markdown has no formatting inside a code span, so code is the innermost style.
        return tuple(sorted(styles.items(), key=lambda item: item[0] == "`"))

    def _apply_styles(self, runs: list[StyledRun]) -> str:
        parts: list[str] = []
        for outer, group in groupby(runs, key=lambda run: run[0][:1]):
            inner = [(styles[1:], text) for styles, text in group]
            delimiter, url = outer[0] if outer else ("", "")
            is_leaf = delimiter in ("", "`", _VERBATIM)
            text = "".join([text for _, text in inner]) if is_leaf else self._apply_styles(inner)
            content = text.strip()
            if not delimiter:
                content = self._escape_around_formulas(content)
            elif delimiter == "[":
                content = f"[{content}]({url})"
            elif delimiter == "`":
                backticks, space = make_code_fence(content, 1), " " * ("`" in content)
                content = f"{backticks}{space}{content}{space}{backticks}"
            elif not is_leaf and any(map(str.isalnum, content)):
                content = f"{delimiter}{content}{delimiter}"
            previous = "" if text[:1].isspace() or not parts else parts[-1]
            if previous.endswith("!") and delimiter == "[":
                # Otherwise the link would be an image.
                parts[-1] = f"{previous[:-1]}\\!"
            elif previous.endswith("]") and content.startswith(("(", ":")):
                # Otherwise a footnote reference would be a link or a definition.
                content = f"\\{content}"
            # Markdown delimiters must not enclose leading or trailing whitespace.
            parts.append(" " * text[:1].isspace() + content + " " * text[-1:].isspace())
        return "".join(parts)

    def _escape_around_formulas(self, text: str) -> str:
        if "$" not in text and "\\" not in text:
            return escape_markdown(text)
        parts, end = [], 0
        for match in _DELIMITED_TEX.finditer(text):
            group = match.lastindex or 0
            if group < 4 or self._has_tex_script:
                parts += [
                    escape_markdown(text[end : match.start()]),
                    _format_formula(match[group], is_display=group < 3),
                ]
                end = match.end()
        return "".join(parts) + escape_markdown(text[end:])

    @cached_property
    def _has_tex_script(self) -> bool:
        return any(name in self._document.source for name in _TEX_SCRIPT_NAMES)


def format_image(image: Image, alt: str | None) -> str:
    """Return the Markdown of `image`. Its caption is the title, or the alternative text if `alt` is empty."""
    caption = image.caption or ""
    alt = " ".join((alt or "").split()) or caption
    title = escape_markdown(caption).replace('"', '\\"') if caption != alt else ""
    return f"![{escape_markdown(alt)}]({_escape_url(image.url)}{f' "{title}"' if title else ''})"


def escape_markdown(text: str) -> str:
    """Escape the inline Markdown syntax in `text`."""
    return _SPECIAL.sub(r"\\\g<0>", text)


def escape_lines(text: str) -> str:
    """Escape the inline and line-start Markdown syntax in `text`."""
    return _escape_line_starts(escape_markdown(text))


def _escape_line_starts(lines: str) -> str:
    """Escape the line starts in `lines` that Markdown would parse as headings, quotations or lists."""
    return _LINE_START.sub(r"\1\\", lines)


def _escape_url(url: str) -> str:
    return quote(url, safe="%/:?#@!$&'*+,;=~")


def _format_formula(tex: str, *, is_display: bool) -> str:
    delimiter = "$$" if is_display else "$"
    tex = re.sub(r"(?<!\\)([$`])", r"\\\1", _MARKUP_IN_TEX.sub(" ", tex.strip()))
    return f"{delimiter}{tex}{delimiter}"
