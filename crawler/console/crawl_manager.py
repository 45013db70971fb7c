"""Run at most one crawl at a time as a subprocess of the console."""

import os
import subprocess
import sys
import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from _byline.crawler.console.topic_form import write_topic_file
from _byline.crawler.discovery.seeds import parse_seeds
from _byline.crawler.errors import CrawlerError
from _byline.crawler.store.db.database import Database
from _byline.crawler.store.topics.definition import has_topic
from _byline.crawler.terminal import sanitize_for_terminal

# A crawl exits within about 5 s of SIGTERM. Killing it after this timeout loses no data.
_STOP_TIMEOUT_SECONDS = 15
# Enough for the longest crawl summary.
_LOG_TAIL_BYTES = 6000


@dataclass(frozen=True, slots=True, kw_only=True)
class CrawlRequest:
    """A crawl of `seeds`, the text of a seed file, with a budget of `limit` pages.

    It uses the database's topic if `use_stored_topic` is set, else `topic` (keywords or TOML) if that is not empty.
    """

    seeds: str
    limit: int
    topic: str = ""
    use_stored_topic: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class RecrawlRequest:
    """A recrawl of the URLs that are due, or of all URLs if `includes_all` is set."""

    includes_all: bool


@dataclass(frozen=True, slots=True)
class CrawlStatus:
    state: Literal["running", "stopping", "finished", "stopped", "failed"]
    request: CrawlRequest | RecrawlRequest
    pid: int
    # The tail of the process output: progress lines, then the summary or the error.
    log: str

    @property
    def is_active(self) -> bool:
        return self.state in ("running", "stopping")


@dataclass(slots=True)
class _CrawlProcess:
    process: subprocess.Popen[bytes]
    directory: TemporaryDirectory[str]
    request: CrawlRequest | RecrawlRequest
    is_stop_requested: bool = False


class CrawlManager:
    """Starts, stops and monitors the crawl subprocess. Thread-safe."""

    def __init__(self, database: Database, settings: Mapping[str, str]) -> None:
        self._database = database
        self._setting_arguments = [part for key, value in settings.items() for part in ("-s", f"{key}={value}")]
        self._crawl: _CrawlProcess | None = None
        self._lock = threading.Lock()

    def start_crawl(self, request: CrawlRequest | RecrawlRequest) -> None:
        """Start the crawl that `request` describes. Raise CrawlerError if it is invalid or a crawl is running."""
        if isinstance(request, CrawlRequest) and request.topic.strip() and self._has_topic():
            raise CrawlerError("This database already has a topic. Change it with `byline crawl --topic FILE`.")
        with self._lock:
            if self._crawl and self._crawl.process.poll() is None:
                raise CrawlerError("A crawl is already running. Stop it, or wait for it to finish.")
            directory = TemporaryDirectory(prefix="byline-crawl-")
            try:
                process = self._spawn_process(Path(directory.name), _build_command(request, Path(directory.name)))
            except BaseException:
                directory.cleanup()
                raise
            if self._crawl:
                self._crawl.directory.cleanup()
            self._crawl = _CrawlProcess(process, directory, request)

    def resume_crawl(self) -> None:
        """Start the most recent crawl again. It continues with the queued URLs, and retries the failed ones."""
        if (status := self.get_status()) is None:
            raise CrawlerError("No crawl has been started from this console.")
        request = status.request
        if isinstance(request, CrawlRequest) and request.topic.strip() and self._has_topic():
            request = replace(request, topic="", use_stored_topic=True)
        self.start_crawl(request)

    def stop_crawl(self) -> None:
        """Send SIGTERM to the running crawl, if any, without waiting for it to exit."""
        with self._lock:
            # A second signal would make Scrapy exit without printing its summary.
            if self._crawl and not self._crawl.is_stop_requested and self._crawl.process.poll() is None:
                self._crawl.is_stop_requested = True
                self._crawl.process.terminate()

    def get_status(self) -> CrawlStatus | None:
        """Return the status of the most recent crawl, or None if none was started."""
        with self._lock:
            if (crawl := self._crawl) is None:
                return None
            exit_code, pid = crawl.process.poll(), crawl.process.pid
            log = _read_log_tail(Path(crawl.directory.name, "log"))
        if exit_code is None:
            return CrawlStatus("stopping" if crawl.is_stop_requested else "running", crawl.request, pid, log)
        return CrawlStatus(
            "stopped" if crawl.is_stop_requested else "failed" if exit_code else "finished", crawl.request, pid, log
        )

    def close(self) -> None:
        """Stop the crawl, kill it if it exceeds `_STOP_TIMEOUT_SECONDS`, and delete its temporary directory."""
        self.stop_crawl()
        with self._lock:
            crawl, self._crawl = self._crawl, None
        if crawl:
            with crawl.directory, crawl.process:
                try:
                    crawl.process.wait(_STOP_TIMEOUT_SECONDS)
                except subprocess.TimeoutExpired:
                    crawl.process.kill()

    def _has_topic(self) -> bool:
        with self._database.begin_read() as connection:
            return has_topic(connection)

    def _spawn_process(self, directory: Path, command: list[str]) -> subprocess.Popen[bytes]:
        crawl_environment = {
            "BYLINE_DB": self._database.url,
            "SCRAPY_SETTINGS_MODULE": "byline.settings",
            "PYTHONUTF8": "1",
        }
        with (directory / "log").open("wb") as log:
            return subprocess.Popen(
                # The subprocess inherits the working directory, for byline.toml. -P prevents a package in that
                # directory from shadowing byline's.
                [sys.executable, "-P", "-m", *command, *self._setting_arguments],
                env=os.environ | crawl_environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                # In its own session, the subprocess receives a terminal's Ctrl-C only once, through `close`.
                start_new_session=True,
            )


def _build_command(request: CrawlRequest | RecrawlRequest, directory: Path) -> list[str]:
    """Return the module name and arguments that run `request`, and write its input files to `directory`."""
    if isinstance(request, RecrawlRequest):
        return ["_byline.crawler.cli", "recrawl", *["--all"] * request.includes_all]
    seeds_file = directory / "seeds.txt"
    seeds_file.write_text("\n".join(parse_seeds(request.seeds, "The list of seeds")), encoding="utf-8")
    if request.use_stored_topic:
        # `byline crawl` requires a topic file, whereas the spider falls back to the database's topic.
        return ["scrapy", "crawl", "topic", "-a", f"seeds={seeds_file}", "-a", f"limit={request.limit}"]
    command = ["_byline.crawler.cli", "crawl", str(seeds_file), "--limit", str(request.limit)]
    if request.topic.strip():
        command += ["--topic", str(write_topic_file(request.topic, directory))]
    return command


def _read_log_tail(path: Path) -> str:
    """Return the complete lines in the last `_LOG_TAIL_BYTES` of `path`, without control characters."""
    with path.open("rb") as log:
        if log.seek(max(0, path.stat().st_size - _LOG_TAIL_BYTES)):
            log.readline()
        return sanitize_for_terminal(log.read().decode(errors="replace")).strip()
