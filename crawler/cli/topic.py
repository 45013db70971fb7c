"""`byline topic`: export the topic's terms and record relevance labels."""

from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from _byline.crawler.errors import CrawlerError
from _byline.crawler.terminal import print_stderr, sanitize_for_terminal

app = typer.Typer(no_args_is_help=True)


@app.callback()
def describe_group() -> None:
    """Show the topic's terms and label pages on or off topic.

    Examples:
      byline topic terms
      byline topic mark https://example.org/story --irrelevant
    """


@app.command("terms")
def export_terms(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Output file (default: topic.txt); - prints only.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option("--limit", "-n", min=1, help="Only the N terms with the highest weights.")
    ] = None,
) -> None:
    """Write the topic's terms and weights to topic.txt, and show them.

    To adjust later crawls, edit the file and set it as `lexicon` in the topic file. A weight of 0 excludes a term.

    Examples:
      byline topic terms
      byline topic terms --limit 20 --output -
    """
    from _byline.crawler.store.db.database import Database
    from _byline.crawler.store.topics.definition import load_lexicon
    from _byline.crawler.topic.state import require_topic
    from _byline.crawler.topic.wordlists import format_weights

    with Database(create=False) as database, database.begin_read() as connection:
        require_topic(connection)
        weights = load_lexicon(connection, limit)
    text = format_weights({sanitize_for_terminal(term): weight for term, weight in weights.items()})
    path = output or Path("topic.txt")
    if str(path) != "-":
        _write_with_backup(path, text)
    if output is None or str(path) == "-":
        typer.echo(text, nl=False)
    if str(path) != "-":
        print_stderr(f"Wrote {len(weights)} terms to {path}.")


@app.command("mark")
def mark_page(
    url: Annotated[str, typer.Argument(metavar="URL", help="URL of a fetched page.")],
    relevant: Annotated[bool, typer.Option("--relevant", help="The page is on topic.")] = False,
    irrelevant: Annotated[bool, typer.Option("--irrelevant", help="The page is off topic.")] = False,
) -> None:
    """Label a page as on or off topic, update the relevance model, and rescore the queued links.

    Examples:
      byline topic mark https://example.org/new-diggers --relevant
      byline topic mark https://example.org/toy-diggers --irrelevant
    """
    if relevant == irrelevant:
        raise CrawlerError("Exactly one of --relevant and --irrelevant is required.")
    from _byline.crawler.store.db.database import Database
    from _byline.crawler.topic import feedback
    from _byline.crawler.urls import parse_user_url

    normalized_url = parse_user_url(url)
    if normalized_url is None:
        raise CrawlerError(f"{url!r} is not an http(s) URL.")
    with Database(create=False) as database:
        database.run_transaction(lambda connection: feedback.mark_page(connection, normalized_url, relevant))
    print_stderr(f"Marked {normalized_url} as {'on' if relevant else 'off'} topic, and rescored the queued links.")


def _write_with_backup(path: Path, text: str) -> None:
    """Write `text` to `path`. An existing file that differs may have manual edits, so rename it to PATH.N.bak."""
    if path.is_file() and path.read_bytes() != text.encode():
        backup_paths = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
        backup_path = path.rename(next(candidate for candidate in backup_paths if not candidate.exists()))
        print_stderr(f"Moved the previous {path} to {backup_path}.")
    path.write_text(text, encoding="utf-8", newline="\n")
