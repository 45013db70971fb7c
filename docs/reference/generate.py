"""Generate commands.md and python.md from the code: `python -m docs.reference.generate`, or `make docs`."""

import ast
import inspect
import re
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import typer

import byline
from _byline.crawler.cli.app import COMMAND_SUMMARIES, app, load_command

REFERENCE_DIRECTORY = Path(__file__).parent
_GENERATED_NOTICE = "<!-- Generated from the code by `make docs`. Do not edit. -->"
_MAX_SIGNATURE_WIDTH = 100


def render_command_reference() -> str:
    """Return commands.md: the usage, description, parameters and examples of every command."""
    summary_rows = [(f"[`{name}`](#byline-{name})", summary) for name, summary in COMMAND_SUMMARIES.items()]
    sections = [_GENERATED_NOTICE, "# Command reference", _format_table(("Command", "Description"), summary_rows)]
    sections += _render_command(typer.main.get_command(app), "byline")
    for name in COMMAND_SUMMARIES:
        command = load_command(name)
        sections += _render_command(command, f"byline {name}")
        for subcommand_name, subcommand in getattr(command, "commands", {}).items():
            sections += _render_command(subcommand, f"byline {name} {subcommand_name}", heading_level=3)
    return _join_sections(sections)


def _render_command(command: Any, command_path: str, heading_level: int = 2) -> Iterator[str]:
    """Yield the Markdown blocks for one Typer `command`, which is invoked as `command_path`."""
    context = typer.Context(command, info_name=command_path)
    description, _, examples = inspect.cleandoc(command.help).replace("\b\n", "").partition("Examples:\n")
    yield f"{'#' * heading_level} {command_path}"
    yield _format_code(" ".join([command_path, *command.collect_usage_pieces(context)]), "text")
    yield _escape_markdown(description.strip())
    help_records = filter(None, (parameter.get_help_record(context) for parameter in command.params))
    rows = [(f"`{syntax}`", _escape_markdown(help_text)) for syntax, help_text in help_records]
    yield _format_table(("Parameter", "Description"), rows)
    yield _format_code(textwrap.dedent(examples).strip(), "sh")


def render_python_reference() -> str:
    """Return python.md: the signature and docstring of every name in `byline.__all__`."""
    members = {name: getattr(byline, name) for name in byline.__all__ if name != "__version__"}
    functions = [member for member in members.values() if inspect.isfunction(member)]
    classes = [member for member in members.values() if inspect.isclass(member)]
    exceptions = [member for member in classes if issubclass(member, Exception)]
    records = [member for member in classes if is_dataclass(member)]
    components = [member for member in classes if member not in (*exceptions, *records)]
    if undocumented := [name for name, member in members.items() if member not in (*functions, *classes)]:
        raise TypeError(f"No reference section exists for these names in byline.__all__: {undocumented}")

    sections = [
        _GENERATED_NOTICE,
        "# Python API reference",
        "Import every name on this page from `byline`. `byline.__version__` is the installed version.",
        "## Functions",
    ]
    for function in functions:
        sections += _render_function(function, f"### {function.__name__}")
    sections.append("## Records")
    for record in records:
        sections += _render_record(record)
    sections += ["## Value types", "These names appear in the annotations above. Their values are plain strings."]
    sections.append(_format_table(("Type", "Values"), _find_literal_aliases([*functions, *records])))
    sections.append("## Scrapy components")
    for component in components:
        sections += [f"### {component.__name__}", _format_docstring(component)]
    sections += ["## Exceptions", _format_code("\n".join(_format_exception_tree(Exception, exceptions)), "text")]
    for exception in exceptions:
        sections += [f"### {exception.__name__}", f"Subclass of `{exception.__bases__[0].__name__}`."]
        sections.append(_format_docstring(exception))
    return _join_sections(sections)


def _render_function(function: Callable[..., Any], heading: str) -> list[str]:
    """Return `heading`, the signature of `function` as written in its source, and its docstring."""
    definition = _parse_definition(function)
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in parameters:
            parameters.append("*")
        node = next(node for node in ast.walk(definition.args) if getattr(node, "arg", None) == parameter.name)
        if node.annotation:
            default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
            parameters.append(f"{parameter.name}: {ast.unparse(node.annotation)}{default}")
    parameter_list = ", ".join(parameters)
    if len(parameter_list) > _MAX_SIGNATURE_WIDTH:
        parameter_list = "\n" + "".join(f"    {parameter},\n" for parameter in parameters)
    signature = f"{function.__name__}({parameter_list}) -> {ast.unparse(definition.returns)}"
    return [heading, _format_code(signature, "python"), _format_docstring(function)]


def _render_record(record: type) -> list[str]:
    """Return the docstring, fields and public methods of the dataclass `record`.

    The description of a field is the comment directly above it in the source.
    """
    source_lines = inspect.getsource(record).splitlines()
    rows, method_sections = [], []
    for node in _parse_definition(record).body:
        if isinstance(node, ast.AnnAssign):
            default = f"`{ast.unparse(node.value)}`" if node.value else "required"
            description = _escape_markdown(_read_comment_above(source_lines, node.lineno))
            rows.append((f"`{ast.unparse(node.target)}`", f"`{ast.unparse(node.annotation)}`", default, description))
        elif isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            member = getattr(record, node.name)
            heading = f"#### {record.__name__}.{node.name}"
            method_sections += _render_function(member, heading) if callable(member) else [heading, member.__doc__]
    field_table = _format_table(("Field", "Type", "Default", "Description"), rows)
    return [f"### {record.__name__}", _format_docstring(record), field_table, *method_sections]


def _read_comment_above(source_lines: Sequence[str], line_number: int) -> str:
    """Return the text of the comment lines that directly precede the 1-based `line_number`."""
    comment_lines: list[str] = []
    for line in reversed(source_lines[: line_number - 1]):
        if not line.lstrip().startswith("#"):
            break
        comment_lines.insert(0, line.lstrip(" #"))
    return " ".join(comment_lines)


def _find_literal_aliases(members: Iterable[Any]) -> list[tuple[str, str]]:
    """Return a (name, values) table row for each `Literal` alias that the annotations of `members` use."""
    rows = set()
    for member in members:
        namespace = vars(sys.modules[member.__module__])
        for node in ast.walk(_parse_definition(member)):
            if (annotation := getattr(node, "annotation", None)) is None:
                continue
            for name in re.findall(r"\w+", ast.unparse(annotation)):
                # A `type` statement wraps its value in a TypeAliasType.
                alias = getattr(namespace.get(name), "__value__", namespace.get(name))
                if get_origin(alias) is Literal:
                    rows.add((f"`{name}`", ", ".join(f"`{value}`" for value in get_args(alias))))
    return sorted(rows)


def _format_exception_tree(root: type, exceptions: Sequence[type], depth: int = 0) -> Iterator[str]:
    """Yield one indented line for `root` and for each of its descendants in `exceptions`."""
    yield "    " * depth + root.__name__
    for exception in exceptions:
        if next(base for base in exception.__mro__[1:] if base in (*exceptions, Exception)) is root:
            yield from _format_exception_tree(exception, exceptions, depth + 1)


def _parse_definition(member: Any) -> Any:
    """Return the syntax tree of the function or class `member`."""
    return ast.parse(textwrap.dedent(inspect.getsource(member))).body[0]


def _format_docstring(member: Any) -> str:
    return inspect.cleandoc(member.__doc__ or "")


def _format_code(code: str, language: str) -> str:
    return f"```{language}\n{code}\n```" if code else ""


def _format_table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Return a Markdown table, or an empty string if there are no `rows`."""
    lines = [headers, ["---"] * len(headers), *rows] if rows else []
    return "\n".join(
        "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in line) + " |" for line in lines
    )


def _escape_markdown(text: str) -> str:
    """Escape `*` and `<` outside code spans, where Markdown would read them as emphasis or HTML."""
    return re.sub(r"(`[^`]*`)|[*<]", lambda match: match[1] or f"\\{match[0]}", text)


def _join_sections(sections: Iterable[str]) -> str:
    return "\n\n".join(filter(None, sections)) + "\n"


RENDERERS_BY_FILE_NAME = {"commands.md": render_command_reference, "python.md": render_python_reference}


def write_reference() -> None:
    """Overwrite each reference page in `REFERENCE_DIRECTORY`."""
    for file_name, render_page in RENDERERS_BY_FILE_NAME.items():
        (REFERENCE_DIRECTORY / file_name).write_text(render_page(), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    write_reference()
