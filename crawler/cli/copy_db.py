"""`byline copy-db`: copy the whole database to another one."""

from typing import Annotated

import typer

from _byline.crawler.terminal import format_count, print_stderr


def run_command(
    target_url: Annotated[
        str, typer.Argument(metavar="TARGET_URL", help="A new SQLite file or an empty PostgreSQL database.")
    ],
) -> None:
    """Copy every table of the database to TARGET_URL, and verify the copy.

    The source is ./byline.db, or BYLINE_DB, and is not changed. If the copy fails, the target stays empty.

    Examples:
      byline copy-db postgresql://byline@db.example.org/byline
      byline copy-db sqlite:///backup.db
    """
    from _byline.crawler.store.copying import copy_database
    from _byline.crawler.store.db.database import Database
    from _byline.crawler.store.reports.health import list_running_workers

    def report_table(name: str, row_count: int) -> None:
        if row_count:
            print_stderr(f"{row_count:>12,}  {name}")

    with Database(create=False) as source, Database(target_url or "?", url_name="TARGET_URL") as target:
        with source.begin_read() as connection:
            if list_running_workers(connection):
                print_stderr("A crawl is running. What it stores from now on is not copied.")
        total_count = copy_database(source, target, report_table)
    print_stderr(f"Copied and verified {format_count(total_count, 'row')}. To use {target.name}, set BYLINE_DB to it.")
