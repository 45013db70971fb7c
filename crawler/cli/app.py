"""The Typer application. Each command is a module in this package, imported only when it is invoked."""

import re
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

# The commands of `byline --help`, in order. The module of the same name defines `run_command`, or a Typer `app` if the
# command has subcommands. It may define `COMMAND_CLASS` to customize argument parsing.
COMMAND_SUMMARIES = {
    "demo": "Crawl the bundled sample sites and show the results.",
    "crawl": "Crawl news sites, or a topic, into the database.",
    "recrawl": "Recrawl URLs that are due and fetch new links.",
    "extract": "Extract URLs, files or archives as JSON lines.",
    "import": "Load saved pages or archives into the database.",
    "authors": "List authors, or one author's articles.",
    "author": "Show one author's profile, or merge and split authors.",
    "search": "Search the stored pages.",
    "alerts": "Save searches that report new matching articles.",
    "status": "Show stored, queued and failed URLs by site.",
    "history": "Show the versions of a page, with diffs.",
    "export": "Write the stored pages to a file or a pipe.",
    "serve": "Start the web console.",
    "sites": "List, add, pause and remove sites.",
    "topic": "Show the topic's terms and label pages on or off topic.",
    "prune": "Delete old original HTML, or a site's pages.",
    "copy-db": "Copy the whole database, such as from SQLite to PostgreSQL.",
    "reextract": "Apply the current models to the stored pages.",
    "train": "Train or adapt the models on labelled directories.",
    "evaluate": "Score the models on labelled directories.",
}
# Importing Rich to format help and errors would double the run time of `--help`.
_PLAIN_OUTPUT_OPTIONS: dict[str, Any] = {"rich_markup_mode": None, "pretty_exceptions_enable": False}


class _LazyCommandGroup(TyperGroup):
    """Command group that lists placeholders built from `COMMAND_SUMMARIES` and imports only the invoked command."""

    def __init__(self, **attributes: Any) -> None:
        super().__init__(**attributes)
        for name, summary in COMMAND_SUMMARIES.items():
            self.add_command(TyperCommand(name, short_help=summary))

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] in COMMAND_SUMMARIES:
            self.add_command(load_command(args[0]), args[0])
        return super().resolve_command(ctx, args)


def load_command(name: str) -> Any:
    """Import the module of the command `name` and return its Typer command or group."""
    module = import_module(f"{__package__}.{'import_' if name == 'import' else name.replace('-', '_')}")
    parent = typer.Typer(**_PLAIN_OUTPUT_OPTIONS)
    if hasattr(module, "app"):
        parent.add_typer(module.app, name=name)
    else:
        parent.command(name, cls=getattr(module, "COMMAND_CLASS", None))(module.run_command)
    command = typer.main.get_group(parent).commands[name]
    for subcommand in (command, *getattr(command, "commands", {}).values()):
        # Typer rewraps a help paragraph unless it starts with a backspace character.
        subcommand.help = re.sub(r"^(?=Examples?:)", "\b\n", subcommand.help or "", flags=re.MULTILINE)
    return command


def _print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        typer.echo(f"byline {version('byline')}")
        raise typer.Exit


app = typer.Typer(
    cls=_LazyCommandGroup,
    no_args_is_help=True,
    context_settings={"help_option_names": ["--help", "-h"]},
    **_PLAIN_OUTPUT_OPTIONS,
)


@app.callback()
def _handle_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Crawl news sites, or a topic, into a SQL database of articles and their authors.

    The database is ./byline.db, or the SQLAlchemy URL in BYLINE_DB.

    \b
    Examples:
      byline demo
      byline crawl seeds.txt && byline authors
      byline extract https://example.org/story
    """
