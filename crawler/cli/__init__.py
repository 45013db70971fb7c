"""Entry point of the `byline` command. `app.py` lists its subcommands."""

import gc
import os
import sys

from _byline.crawler.errors import CrawlerError
from _byline.crawler.process import configure_process
from _byline.crawler.terminal import print_stderr
from _byline.extract import ExtractionError


def main() -> None:
    """Run the Typer application. Print expected errors as one line without a traceback, and exit with code 1."""
    # Output can contain any script, regardless of the locale of the pipe or terminal.
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    configure_process()
    try:
        # Imported after configure_process(), so that the imports run with the higher garbage collection threshold.
        from _byline.crawler.cli.app import app

        try:
            app(prog_name="byline")
        finally:
            sys.stdout.flush()
            # Exclude live objects from the collection at interpreter exit, which adds 10% to a short command.
            gc.freeze()
    except (CrawlerError, ExtractionError) as error:
        _exit_with_error(str(error))
    except BrokenPipeError:
        _exit_with_error(None)
    except OSError as error:
        _exit_with_error(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error))
    except KeyboardInterrupt:
        sys.exit(130)


def _exit_with_error(message: str | None) -> None:
    if message:
        print_stderr(f"Error: {message}")
    # Python flushes standard output again at exit, and would report a closed pipe or a full disk a second time.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(1)
