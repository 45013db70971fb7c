"""`byline serve`: start the web console."""

from typing import Annotated

import typer

from _byline.crawler.cli.options import SettingsOption, parse_settings


def run_command(
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="TCP port; 0 selects a free port.")] = 8000,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Bind address. A non-loopback address requires BYLINE_TOKEN.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Additional Host name to accept. Requires BYLINE_TOKEN. Repeatable."),
    ] = None,
    settings: SettingsOption = None,
) -> None:
    """Start the web console, to search pages, browse authors, correct extractions and start crawls.

    --set applies to crawls started from the console. Those crawls stop when the console exits.

    Examples:
      byline serve
      byline serve --port 8080 -s DOWNLOAD_DELAY=2
    """
    from _byline.crawler.console.server import run_server

    run_server(host, port, allow_host or [], parse_settings(settings))
