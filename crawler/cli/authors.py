"""`byline authors`: list authors, or one author's articles."""

import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from _byline.crawler.cli import filters
from _byline.crawler.cli.output import format_cell, print_rows, print_table
from _byline.crawler.errors import CrawlerError
from _byline.crawler.filters import build_page_filter
from _byline.crawler.terminal import format_count, print_stderr

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from _byline.crawler.store.authors.listing import AuthorArticle, AuthorSummary

_DEFAULT_TERMINAL_LIMIT = 50
_MAX_SITE_NAMES = 3
_CSV_COLUMNS = (
    *("name", "kind", "articles", "sites", "first_seen", "last_seen", "site_names", "url"),
    *("id", "first_published", "last_published", "aliases", "job_title", "email", "same_as", "bio", "subjects"),
)


def run_command(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="NAME", help="An author's id, or full or partial name.", show_default=False),
    ] = None,
    query: Annotated[
        str | None,
        typer.Option("--query", "-q", metavar="QUERY", help="Count only the articles that `byline search` finds."),
    ] = None,
    kind: Annotated[
        str | None, typer.Option("--kind", metavar="KIND", help="Only this kind of author: person or organization.")
    ] = None,
    min_confidence: Annotated[
        float | None,
        typer.Option("--min-confidence", min=0, max=1, metavar="X", help="Ignore credits with a lower confidence."),
    ] = None,
    site: filters.SiteOption = None,
    since: filters.SinceOption = None,
    until: filters.UntilOption = None,
    language: filters.LanguageOption = None,
    category: filters.CategoryOption = None,
    sort: Annotated[
        Literal["articles", "name", "sites", "first_seen", "last_seen", "first_published", "last_published"],
        typer.Option("--sort", case_sensitive=False, help="Sort key for the author list."),
    ] = "articles",
    limit: Annotated[
        int | None,
        typer.Option("--limit", "-n", min=0, metavar="N", help="Maximum rows; 0 for all. Default on a terminal: 50."),
    ] = None,
    output_format: filters.FormatOption = "table",
) -> None:
    """List authors with their article counts, sites and dates. With NAME, list that author's articles.

    With --query, authors are ranked by their matching articles. AMP and print variants of an article are not counted
    separately. JSON lines and CSV include each author's profile. `byline author` shows, merges and splits one author.

    Examples:
      byline authors
      byline authors --query "harbour dredging" --kind person --since 90d
      byline authors --site example.org --since 30d --format csv
      byline authors "Mara Quill"
    """
    from _byline.crawler.store.authors.listing import list_author_articles, list_authors, parse_author_kind
    from _byline.crawler.store.db.database import Database
    from _byline.crawler.store.pages.lookup import find_authors, parse_author_id

    name = " ".join(words or ()).strip()
    page_filter = build_page_filter(
        site=site, since=since, until=until, language=language, category=category, query=query
    )
    author_kind = parse_author_kind(kind)
    uses_default_limit = limit is None and output_format == "table" and sys.stdout.isatty()
    limit = _DEFAULT_TERMINAL_LIMIT if uses_default_limit else limit or None
    with Database(create=False) as database, database.begin_read() as connection:
        author_ids = find_authors(connection, name) if name else []
        if name and not author_ids:
            author_ids = [author.id for author in list_authors(connection, name=name, limit=2)]
            if not author_ids:
                problem = (
                    f"No author has the id {name}" if parse_author_id(name) else f"No author name contains {name!r}"
                )
                raise CrawlerError(f"{problem}. Run `byline authors` to list all authors.")
        author_id = author_ids[0] if len(author_ids) == 1 else None
        if author_id is None:
            authors = list_authors(
                connection,
                page_filter,
                name=name,
                kind=author_kind,
                min_confidence=min_confidence,
                sort=sort,
                limit=limit,
            )
            row_count = _print_authors(connection, authors, output_format, has_examples=bool(query))
        else:
            articles = list_author_articles(
                connection, author_id, page_filter, min_confidence=min_confidence, limit=limit
            )
            row_count = _print_articles(articles, output_format)
    if author_id is None and name and row_count:
        print_stderr("Several authors match. Pass an id to list one author's articles.")
    if row_count == 0:
        print_stderr("No articles match." if author_id else "No authors found. `byline status` shows what is stored.")
    elif uses_default_limit and row_count == limit:
        print_stderr(f"Showing the first {format_count(_DEFAULT_TERMINAL_LIMIT, 'row')}. Add --limit 0 for all.")


def _print_authors(
    connection: Connection, authors: Iterable[AuthorSummary], output_format: filters.TableFormat, *, has_examples: bool
) -> int | None:
    """Print `authors` in `output_format`. Return the row count for a table, otherwise None."""
    example_columns = ("example_title", "example") if has_examples else ()
    if output_format != "table":
        print_rows(_iter_detailed_rows(connection, authors), (*_CSV_COLUMNS, *example_columns), output_format)
        return None
    rows = [
        _to_row(author)
        | {
            # An id has no thousands separator, so that it can be copied.
            "id": str(author.id),
            "sites": format_cell(author.site_names[:_MAX_SITE_NAMES])
            + (f" and {author.sites - _MAX_SITE_NAMES} more" if author.sites > _MAX_SITE_NAMES else ""),
        }
        for author in authors
    ]
    last_columns = example_columns or ("first_published", "last_published", "sites")
    print_table(rows, ("name", "kind", "articles", *last_columns, "id"))
    return len(rows)


def _iter_detailed_rows(connection: Connection, authors: Iterable[AuthorSummary]) -> Iterator[dict[str, Any]]:
    from _byline.crawler.store.authors.profiles import load_author_details

    for author in authors:
        yield {**_to_row(author), **load_author_details(connection, author.id, author.name)}


def _to_row(author: AuthorSummary) -> dict[str, Any]:
    row = author._asdict()
    if example := row.pop("example"):
        row |= {"example": example.url, "example_title": example.title}
    return row


def _print_articles(articles: Iterable[AuthorArticle], output_format: filters.TableFormat) -> int | None:
    """Print `articles` in `output_format`. Return the row count for a table, otherwise None."""
    if output_format != "table":
        print_rows(
            (article._asdict() for article in articles), ("url", "site", "title", "published", "authors"), output_format
        )
        return None
    rows = [article._asdict() | {"published": (article.published or "")[:10]} for article in articles]
    print_table(rows, ("published", "title", "authors", "url"))
    return len(rows)
