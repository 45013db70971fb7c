"""Convert the topic field of the crawl form, keywords or TOML, to a topic file."""

import json
import re
import tomllib
from pathlib import Path

from _byline.crawler.topic.definition import TopicError

_TOML_SYNTAX = re.compile(
    r"^[ \t]*(?:\[|\"?(?:name|keywords|examples|categories|lexicon|dictionary)\"?[ \t]*=)", re.M | re.I
)
_EXAMPLE_URL = re.compile(r"https?://\S+", re.I)
# A comma before a number introduces a weight, not another keyword.
_KEYWORD_SEPARATOR = re.compile(r"[,;，、；](?![ \t]{0,9}[\d.,]{1,12}[ \t]{0,9}(?:[,;，、；]|$))", re.M)


def write_topic_file(text: str, directory: Path) -> Path:
    """Write `text` as topic.toml in `directory` and return its path.

    Validate the file, so that a TopicError appears in the form instead of failing the crawl.
    """
    from _byline.crawler.topic.loader import load_topic_file

    path = directory / "topic.toml"
    text = re.sub(r"\r\n?", "\n", text).lstrip("\ufeff")
    try:
        if _TOML_SYNTAX.search(text):
            _reject_file_references(text)
        else:
            text = _convert_keywords_to_toml(text, path)
        path.write_text(text, encoding="utf-8")
        load_topic_file(path)
    except TopicError as error:
        raise TopicError(str(error).replace(str(path), "The topic")) from error
    return path


def _convert_keywords_to_toml(text: str, path: Path) -> str:
    """Return topic TOML for the keywords and example URLs in `text`, using `path` as a temporary file."""
    from _byline.crawler.topic.wordlists import read_weights

    examples = [url.rstrip(",;") for url in _EXAMPLE_URL.findall(text)]
    path.write_text(_KEYWORD_SEPARATOR.sub("\n", _EXAMPLE_URL.sub("", text)), encoding="utf-8")
    keywords = [f"{json.dumps(word, ensure_ascii=False)} = {weight}" for word, weight in read_weights(path).items()]
    return "\n".join([f"examples = {json.dumps(examples, ensure_ascii=False)}", "[keywords]", *keywords])


def _reject_file_references(text: str) -> None:
    """Raise TopicError if the TOML `text` refers to a file, because console users must not read local files."""
    try:
        for key, value in tomllib.loads(text).items():
            name = key.strip().lower()
            if name in ("lexicon", "dictionary") or (name in ("examples", "categories") and _has_file_reference(value)):
                raise TopicError(
                    f"The topic: {key}: the form accepts URLs, but not file paths. "
                    "For files, run `byline crawl SEEDS --topic FILE`."
                )
    except tomllib.TOMLDecodeError:
        # Parsing the written file reports the syntax error.
        return
    except RecursionError:
        raise TopicError("The topic is nested too deeply.") from None


def _has_file_reference(value: object) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_file_reference, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and "://" not in value
