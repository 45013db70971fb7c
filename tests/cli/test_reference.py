import pytest

import byline
from _byline.crawler.cli.app import COMMAND_SUMMARIES
from docs.reference.generate import (
    REFERENCE_DIRECTORY,
    RENDERERS_BY_FILE_NAME,
    render_command_reference,
    render_python_reference,
)


@pytest.mark.parametrize("file_name", RENDERERS_BY_FILE_NAME)
def test_reference_page_matches_code(file_name):
    expected = RENDERERS_BY_FILE_NAME[file_name]()
    actual = (REFERENCE_DIRECTORY / file_name).read_text(encoding="utf-8")
    assert actual == expected, f"docs/reference/{file_name} is out of date. Run `make docs`."


def test_command_reference_covers_commands_subcommands_and_options():
    reference = render_command_reference()
    assert all(f"\n## byline {name}\n" in reference for name in COMMAND_SUMMARIES)
    assert "\n### byline sites add\n" in reference
    assert "--on-topic / --off-topic" in reference


def test_python_reference_covers_public_names_and_exception_tree():
    reference = render_python_reference()
    assert all(f"\n### {name}\n" in reference for name in byline.__all__ if name != "__version__")
    assert "\n    CrawlerError\n        FetchError\n" in reference
