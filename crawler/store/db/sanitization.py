"""Removal of characters that the databases cannot store."""

from typing import cast

import orjson


def sanitize_value[T](value: T) -> T:
    """Return the JSON `value` without NUL, which PostgreSQL rejects, and lone surrogates, which are invalid UTF-8.

    A value that needs no change is returned as the same object.
    """
    try:
        if b"\\u0000" not in orjson.dumps(value):
            return value
    except orjson.JSONEncodeError:
        pass
    return cast(T, _remove_invalid_characters(value))


def _remove_invalid_characters(value: object) -> object:
    if isinstance(value, str):
        return value.replace("\0", "").encode(errors="replace").decode()
    if isinstance(value, dict):
        return {_remove_invalid_characters(key): _remove_invalid_characters(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_remove_invalid_characters(item) for item in value]
    return value
