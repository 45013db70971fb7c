import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

import byline
from _byline.crawler import extras
from _byline.crawler.cli.app import COMMAND_SUMMARIES, app
from _byline.crawler.errors import CrawlerError
from _byline.crawler.terminal import sanitize_for_terminal, track_progress
from tests.mockserver import ROOT, make_article, run_byline

SLOW_IMPORTS = {"scrapy", "sqlalchemy", "numpy", "onnxruntime", "fastapi", "rich"}


def get_imported_modules(script, *arguments):
    command = [sys.executable, "-X", "importtime", "-c", script, *arguments]
    return set(subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stderr.split())


@pytest.mark.parametrize("name", COMMAND_SUMMARIES)
def test_help_lists_examples_on_separate_lines(name):
    group = typer.main.get_command(app)
    command = group.resolve_command(typer.Context(group), [name])[1]
    for command_path in ([name], *([name, subcommand] for subcommand in getattr(command, "commands", ()))):
        lines = [line.strip() for line in CliRunner().invoke(app, [*command_path, "--help"]).stdout.splitlines()]
        examples = lines[lines.index("Examples:") + 1 :]
        assert any(f"byline {' '.join(command_path)}" in line for line in examples[: examples.index("")]), command_path


def test_help_avoids_slow_imports():
    script = (
        "from _byline.crawler.cli.app import COMMAND_SUMMARIES, app\n"
        "for name in COMMAND_SUMMARIES: app([name, '--help'], standalone_mode=False)"
    )
    assert not SLOW_IMPORTS & get_imported_modules(script)


def test_extract_command_does_not_import_crawler_dependencies(tmp_path):
    (tmp_path / "page.html").write_text(make_article("A story"))
    imported = get_imported_modules("from _byline.crawler.cli import main; main()", "extract", tmp_path / "page.html")
    assert (SLOW_IMPORTS | {"requests", "warcio", "torch"}) & imported == {"numpy", "onnxruntime"}


def test_version_option_prints_package_version():
    assert CliRunner().invoke(app, ["--version"]).stdout == f"byline {byline.__version__}\n"


@pytest.mark.parametrize(
    ("command_line", "expected"), [("byline re", "recrawl reextract"), ("byline extract --jo", "--jobs")]
)
def test_shell_completion_lists_commands_and_options(tmp_path, command_line, expected):
    environment = {
        "_BYLINE_COMPLETE": "complete_bash",
        "COMP_WORDS": command_line,
        "COMP_CWORD": str(command_line.count(" ")),
    }
    assert run_byline(tmp_path, env=environment).stdout.split() == expected.split()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--explain", "--features"], "--explain and --features are mutually exclusive."),
        (["--with", "poem"], "Unknown optional field 'poem': expected one of markdown, keywords, summary."),
        (["--output", "no\x1b/out.jsonl"], "no\ufffd/out.jsonl: No such file or directory"),
    ],
)
def test_main_prints_error_on_one_line(tmp_path, options, message):
    result = run_byline(tmp_path, "extract", "page.html", *options)
    assert (result.returncode, result.stdout, result.stderr) == (1, "", f"Error: {message}\n")


def test_require_extra_names_missing_extra(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(CrawlerError, match=r"--scheduler needs the `cluster` extra.*pip install '\.\[cluster\]'"):
        extras.require_extra("cluster", "--scheduler")


def test_sanitize_for_terminal_replaces_control_characters():
    assert (
        sanitize_for_terminal("a\x1b]0;title\x07\x9b2J\u202e\r\n\t记者")
        == "a\ufffd]0;title\ufffd\ufffd2J\ufffd\n\t记者"
    )


@pytest.mark.parametrize("is_terminal", [True, False])
def test_track_progress_prints_only_to_terminal(capsys, monkeypatch, is_terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.setenv("TERM", "xterm")
    assert list(track_progress("abc", "Reading [these]", total=3)) == ["a", "b", "c"]
    output = capsys.readouterr()
    assert (output.out, "Reading [these]" in output.err) == ("", is_terminal)
