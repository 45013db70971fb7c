"""Arguments and options that several commands share."""

from typing import Annotated

import typer

from _byline.crawler.errors import CrawlerError
from _byline.extract.options import Favor

InputsArgument = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="INPUT",
        help="URLs, files of URLs, HTML files, WARC archives or directories. If omitted or -, read standard input.",
        show_default=False,
    ),
]
PageUrlOption = Annotated[
    str | None, typer.Option("--url", metavar="URL", help="URL of a page read from a file or standard input.")
]
JobsOption = Annotated[
    int | None,
    typer.Option(
        "--jobs",
        "-j",
        min=1,
        metavar="N",
        help="Number of extraction processes. Default: one per core, up to 8, if the input is large.",
    ),
]
SchedulerOption = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Extract on this Dask cluster (extra: cluster)."),
]
IncludeOption = Annotated[
    list[str] | None,
    typer.Option("--with", metavar="FIELDS", help="Comma-separated optional fields: markdown, keywords, summary."),
]
FavorOption = Annotated[
    Favor, typer.Option("--favor", case_sensitive=False, help="Keep less text (precision) or more (recall).")
]
WorkersOption = Annotated[int, typer.Option(min=1, max=256, metavar="N", help="Number of crawl processes.")]
SettingsOption = Annotated[
    list[str] | None,
    typer.Option("--set", "-s", metavar="KEY=VALUE", help="A Scrapy setting, such as DOWNLOAD_DELAY=2. Repeatable."),
]


def parse_settings(pairs: list[str] | None) -> dict[str, str]:
    """Parse the KEY=VALUE `pairs` of `--set` into a dict with uppercase keys."""
    settings = {}
    for pair in pairs or ():
        key, separator, value = pair.partition("=")
        if not separator or not key.strip():
            raise CrawlerError(f"Invalid --set value {pair!r}: expected KEY=VALUE, such as DOWNLOAD_DELAY=2.")
        settings[key.strip().upper()] = value.strip()
    return settings
