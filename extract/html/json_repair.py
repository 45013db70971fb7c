"""A tolerant parser for the malformed JSON that page templates produce.

It accepts unescaped quotes and newlines, missing and trailing commas, single quotes, comments, CDATA markers, several
top-level values and truncated input.
"""

import json
import re
from typing import Any

_TOKEN = re.compile(
    r"""(?P<open>[{\[]) | (?P<close>[}\]])
    | (?P<key>"[^"\n]{1,80}" | '[^'\n]{1,80}' | (?<![\w@])[\w@]{1,40}) \s{0,20} : (?!//)
    # A quote terminates its string only if valid JSON syntax follows.
    | (?P<quote>["']) (?P<text>.*?) (?: \Z | (?<!\\) (?P=quote)
        (?= \s{0,200} (?: [}\]] | ,\s{0,200} (?:["'{}\[\],]|//|/\*|[\w@]{1,40}:|\Z) | //|/\* | "[\w@]{1,40}":|\Z) ) )
    | (?P<literal>\b(?:true|false|null)\b | -?\d{1,18}(?:\.\d{1,18})?)
    | (?<!:)//[^\n{}]* | /\*.*?(?:\*/|\Z)
    """,
    re.VERBOSE | re.DOTALL,
)
_ESCAPES = re.compile(r"""(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt]){1,100}|\\(')""")
# Parsing stops at this depth. Real JSON-LD has fewer than 10 levels.
_MAX_DEPTH = 100


def parse_malformed_json(source: str) -> list[Any]:
    """Return the top-level values that can be recovered from `source`."""
    values: list[Any] = []
    stack: list[list[Any] | dict[str, Any]] = [values]
    key = None
    for token in _TOKEN.finditer(source):
        if token["key"]:
            key = token["key"].strip("\"'")
        elif token["close"]:
            del stack[max(len(stack) - 1, 1) :]
            key = None
        elif token.lastgroup:
            value, container = _parse_token(token), stack[-1]
            if isinstance(container, list):
                container.append(value)
            elif key:
                container[key] = value
            if token["open"]:
                stack.append(value)
            if len(stack) > _MAX_DEPTH:
                break
            key = None
    return values


def _parse_token(token: re.Match[str]) -> Any:
    if token["open"]:
        return {} if token["open"] == "{" else []
    if literal := token["literal"]:
        return literal if literal[-1].isdigit() else json.loads(literal)
    text = _ESCAPES.sub(lambda escape: escape[1] or json.loads(f'"{escape[0]}"'), token["text"])
    # A truncated string may end in a lone surrogate.
    return text.encode("utf-8", "ignore").decode()
