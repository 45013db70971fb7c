"""Run the console with uvicorn."""

import os
import signal
import socket
import threading
from collections.abc import Mapping

import uvicorn

from _byline.crawler.console.access import TOKEN_VARIABLE, AccessPolicy
from _byline.crawler.console.app import create_app
from _byline.crawler.errors import CrawlerError
from _byline.crawler.store.db.database import Database
from _byline.crawler.terminal import print_stderr

# Time that active downloads have to finish after Ctrl-C.
_SHUTDOWN_TIMEOUT_SECONDS = 3


def run_server(host: str, port: int, extra_hosts: list[str], settings: Mapping[str, str]) -> None:
    """Serve the console on `host` and `port` until the process receives a stop signal.

    `extra_hosts` are additional accepted Host names. `settings` are Scrapy settings for crawls.
    """
    host = host.strip().strip("[]")
    # Remove the token from the environment, so that crawl subprocesses do not inherit it.
    access_policy = AccessPolicy.from_bind_address(host, extra_hosts, os.environ.pop(TOKEN_VARIABLE, None))
    with _create_listener(host, port) as listener, Database() as database:
        app = create_app(database, access_policy, settings)
        threading.Thread(target=app.state.console.overview_cache.refresh_overview, daemon=True).start()
        address = f"[{host}]" if ":" in host else host
        print_stderr(f"The console for {database.name} is at http://{address}:{listener.getsockname()[1]}/")
        print_stderr(
            f"Sign in with the token in {TOKEN_VARIABLE}. Ctrl-C stops it."
            if access_policy.token
            else "Ctrl-C stops it."
        )
        config = uvicorn.Config(
            app,
            log_level="warning",
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=_SHUTDOWN_TIMEOUT_SECONDS,
        )
        server = uvicorn.Server(config)
        # Shut down on SIGHUP (terminal closed), unless nohup ignores it. Windows has no SIGHUP.
        if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
            signal.signal(signal.SIGHUP, lambda *_: setattr(server, "should_exit", True))
        try:
            server.run([listener])
        finally:
            # After a second Ctrl-C, uvicorn skips the application's lifespan shutdown.
            app.state.console.crawl_manager.close()


def _create_listener(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (while")[0]
        raise CrawlerError(f"Cannot listen on {host}, port {port}: {reason}. Try another --port or --host.") from error
    # asyncio sets TCP_NODELAY only on sockets that it creates. Without it, each response waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
