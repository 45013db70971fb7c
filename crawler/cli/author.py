"""`byline author`: show one author's profile, and correct which credits belong to them."""

from typing import TYPE_CHECKING, Annotated

import typer

from _byline.crawler.cli import filters
from _byline.crawler.cli.output import format_cell
from _byline.crawler.errors import CrawlerError
from _byline.crawler.filters import parse_sites
from _byline.crawler.terminal import format_count, print_stderr

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from _byline.crawler.store.authors.profiles import AuthorProfile

app = typer.Typer(no_args_is_help=True)

AuthorArgument = Annotated[
    str, typer.Argument(metavar="AUTHOR", help="An id from `byline authors`, or a full name.", show_default=False)
]


@app.callback()
def describe_command() -> None:
    """Show one author's profile and evidence, or merge and split authors.

    Merges and splits apply to later crawls too.

    Examples:
      byline author show "Mara Quill"
      byline author merge "Bob Marsh" "Robert Marsh"
      byline author split "John Smith" --site example.org
    """


@app.command("show")
def print_profile(author: AuthorArgument) -> None:
    """Show an author's profile with its sources, and each spelling with the evidence that joins it.

    Examples:
      byline author show "Mara Quill"
      byline author show 12
    """
    from _byline.crawler.store.db.database import Database

    with Database(create=False) as database, database.begin_read() as connection:
        profile = _load_profile(connection, author)
    typer.secho(f"{format_cell(profile.name)} (author {profile.id}, {profile.kind})", bold=True)
    days = " to ".join(dict.fromkeys(filter(None, (profile.first_published, profile.last_published))))
    totals = f"{format_count(profile.articles, 'article')} on {format_count(len(profile.sites), 'site')}"
    for label, value in (
        ("", ", ".join(filter(None, (totals, days)))),
        ("Profile: ", "erased" if profile.is_erased else profile.url),
        ("Subjects: ", profile.details["subjects"]),
        ("Co-authors: ", [other.name for other in profile.co_authors]),
        ("Merged by a user: ", [f"{other.name} (author {other.id})" for other in profile.merged_authors]),
        ("Same name, not joined: ", [f"author {other.id}" for other in profile.namesakes]),
    ):
        if value:
            typer.echo(label + format_cell(value))
    for fact in profile.details["facts"]:
        typer.echo(f"\n{fact['field']}: {format_cell(fact['value'])}")
        typer.secho(f"  {fact['source']} of {format_cell(fact['url'])}, {fact['date']}", dim=True)
    typer.secho("\nSpellings", bold=True)
    for spelling in profile.spellings:
        location = f"{spelling.site} ({spelling.url})" if spelling.url else spelling.site
        typer.echo(format_cell(f"{spelling.name} on {location}, {format_count(spelling.pages, 'page')}"))
        if spelling.evidence:
            typer.secho(f"  {format_cell(spelling.evidence)}", dim=True)


@app.command("merge")
def merge_author(
    author: AuthorArgument,
    target: Annotated[str, typer.Argument(metavar="TARGET", help="The author to keep.", show_default=False)],
) -> None:
    """Attribute all credits of AUTHOR to TARGET.

    Examples:
      byline author merge "Bob Marsh" "Robert Marsh"
      byline author merge 31 12
    """
    from _byline.crawler.store.authors.merges import merge_authors
    from _byline.crawler.store.db.database import Database

    def merge_profiles(connection: Connection) -> str:
        source, kept = _load_profile(connection, author), _load_profile(connection, target)
        merge_authors(connection, source.id, kept.id)
        return (
            f"Merged {_describe_author(source)} into {_describe_author(kept)}. Undo: byline author unmerge {source.id}"
        )

    with Database(create=False) as database:
        print_stderr(database.run_transaction(merge_profiles))


@app.command("unmerge")
def undo_merge(author: AuthorArgument) -> None:
    """Undo the merge of AUTHOR into another author.

    Examples:
      byline author unmerge "Bob Marsh"
    """
    from _byline.crawler.store.authors.merges import find_merged_author, unmerge_author
    from _byline.crawler.store.db.database import Database

    def restore_author(connection: Connection) -> str:
        author_id = find_merged_author(connection, author)
        unmerge_author(connection, author_id)
        return f"Author {author_id} is separate again."

    with Database(create=False) as database:
        print_stderr(database.run_transaction(restore_author))


@app.command("split")
def split_author(
    author: AuthorArgument,
    spelling: Annotated[
        list[str] | None, typer.Option("--spelling", metavar="NAME", help="Only this spelling. Repeatable.")
    ] = None,
    site: filters.SiteOption = None,
    page: Annotated[
        list[str] | None,
        typer.Option("--page", metavar="URL", help="Only this page, for a namesake on the same site. Repeatable."),
    ] = None,
) -> None:
    """Move some credits of AUTHOR to a separate author.

    Examples:
      byline author split "John Smith" --site example.org
      byline author split 12 --spelling "J. Smith"
      byline author split 12 --page https://example.org/story
    """
    from _byline.crawler.store.authors.merges import split_aliases, split_pages
    from _byline.crawler.store.authors.names import get_author_key
    from _byline.crawler.store.db.database import Database

    if bool(page) == bool(spelling or site):
        raise CrawlerError("Select the credits to split, with --spelling and --site or with --page.")
    sites, name_keys = parse_sites(site), set(map(get_author_key, spelling or ()))

    def split_profile(connection: Connection) -> str:
        profile = _load_profile(connection, author)
        if page:
            new_id = split_pages(connection, profile.id, [_require_page_id(connection, url) for url in page])
        else:
            alias_ids = [
                item.id
                for item in profile.spellings
                if (not sites or item.site in sites) and (not name_keys or get_author_key(item.name) in name_keys)
            ]
            new_id = split_aliases(connection, profile.id, alias_ids)
        new_author = _describe_author(_load_profile(connection, str(new_id)))
        return f"Split {new_author} from author {profile.id}. Undo: byline author merge {new_id} {profile.id}"

    with Database(create=False) as database:
        print_stderr(database.run_transaction(split_profile))


def _load_profile(connection: Connection, reference: str) -> AuthorProfile:
    from _byline.crawler.store.authors.listing import require_author_id
    from _byline.crawler.store.authors.profiles import load_author_profile

    profile = load_author_profile(connection, require_author_id(connection, reference))
    assert profile is not None
    return profile


def _require_page_id(connection: Connection, url: str) -> int:
    from _byline.crawler.store.pages.lookup import find_page
    from _byline.crawler.urls import parse_user_url

    page_id = find_page(connection, parse_user_url(url) or url)
    if page_id is None:
        raise CrawlerError(f"{url} is not in the database. Nothing was split.")
    return page_id


def _describe_author(profile: AuthorProfile) -> str:
    return f"{profile.name} (author {profile.id}, {format_count(profile.articles, 'article')})"
