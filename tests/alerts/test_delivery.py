import base64
import hmac
import json
import logging
import os
import subprocess
import threading
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import update
from typer.testing import CliRunner

from _byline.crawler.alerts import service
from _byline.crawler.cli.app import app
from _byline.crawler.errors import CrawlerError
from _byline.crawler.store.alerts import outbox
from _byline.crawler.store.frontier.workers import get_machine_id
from _byline.crawler.store.tables.alerts import alert_destinations
from tests.alerts.helpers import HOOK_PATH, Receiver, add_alert, run_alerts, save_story
from tests.mockserver import (
    NO_DELAY_SETTINGS,
    MockResponse,
    MockSite,
    make_article,
    make_listing,
    make_redirect,
    run_byline,
)
from tests.store.factories import URL, run_read


def run_command(*arguments, exit_code=0):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.stdout + result.stderr


@pytest.mark.parametrize("secret", ["key", "whsec_a2V5"])
def test_webhook_is_signed_and_describes_article(sqlite_database, receiver, secret):
    add_alert(sqlite_database, webhook=receiver.hook_url, secret=secret)
    today = datetime.now(UTC).date().isoformat()
    save_story(sqlite_database, "a", title='<b>"Birds"</b>', published=today)
    assert (run_alerts(sqlite_database), run_alerts(sqlite_database)) == (0, 0)
    [request], [message] = receiver.requests, receiver.messages
    assert [message[key] for key in ("id", "title", "authors", "published", "url")] == [
        request.headers["webhook-id"],
        '<b>"Birds"</b>',
        ["Mara Quill"],
        today,
        f"{URL}/a",
    ]
    assert [message["passage"][start:end] for start, end in message["marks"]] == ["pelicans"]
    signed_content = f"{message['id']}.{request.headers['webhook-timestamp']}.".encode() + request.body
    signature = base64.b64encode(hmac.digest(b"key", signed_content, "sha256")).decode()
    assert request.headers["webhook-signature"] == f"v1,{signature}"


def test_failed_message_is_retried_with_same_id_and_no_leak(database, receiver, caplog):
    caplog.set_level(logging.DEBUG)
    add_alert(database, webhook=receiver.hook_url)
    save_story(database, "a")
    save_story(database, "b")
    receiver.respond = lambda request: MockResponse(status=503, headers={"Retry-After": "100"})
    assert run_alerts(database) == 2
    due_counts = [
        len(run_read(database, outbox.list_due_destinations, datetime.now(UTC) + timedelta(seconds=seconds)))
        for seconds in (50, 101)
    ]
    assert due_counts == [0, 1]
    outputs = [
        run_command("status"),
        run_command("alerts", "list"),
        run_command("alerts", "test", "birds", exit_code=1),
    ]
    assert all("HTTP 503" in output and "s3cret" not in output for output in outputs)
    receiver.respond = lambda request: MockResponse(status=202)
    assert "empty" in run_command("alerts", "deliver")
    failed, test_message, *delivered = receiver.messages
    assert (test_message["type"], len(delivered), failed in delivered) == ("alert.test", 2, True)
    assert "HTTP 503" not in run_command("status") and "s3cret" not in caplog.text


def test_rejected_message_does_not_block_others(sqlite_database, receiver):
    add_alert(sqlite_database, webhook=receiver.hook_url)
    for slug in ("rejected", "accepted"):
        save_story(sqlite_database, slug, title=slug)
    receiver.respond = lambda request: MockResponse(status=422 if b"/rejected" in request.body else 200)
    assert run_alerts(sqlite_database) == 1
    assert [message["title"] for message in receiver.messages] == ["rejected", "accepted"]


def test_unresponsive_receiver_blocks_neither_run_nor_others(sqlite_database, receiver, monkeypatch, capsys):
    monkeypatch.setitem(service._RESPONSE_TIMEOUTS, "webhook", 0.5)
    released = threading.Event()
    with Receiver() as stalled_receiver:
        stalled_receiver.respond = lambda request: released.wait(30) and MockResponse()
        add_alert(sqlite_database, "stalled", webhook=stalled_receiver.hook_url)
        add_alert(sqlite_database, webhook=receiver.hook_url)
        save_story(sqlite_database, "a")
        run_alerts(sqlite_database)
        released.set()
    assert "no response" in capsys.readouterr().err
    assert [message["alert"] for message in receiver.messages] == ["birds"]


def test_lease_of_killed_process_is_taken_over(sqlite_database, receiver):
    add_alert(sqlite_database, webhook=receiver.hook_url)
    save_story(sqlite_database, "a")
    with subprocess.Popen(["true"]) as ended_process:
        pass
    for pid, expected_count in ((os.getppid(), 0), (ended_process.pid, 1)):
        lease = {"lease_machine": get_machine_id(), "lease_pid": pid, "leased_at": datetime.now(UTC) - timedelta(0, 5)}
        with sqlite_database.begin_write() as connection:
            connection.execute(update(alert_destinations).values(lease))
        run_alerts(sqlite_database)
        assert len(receiver.requests) == expected_count


def test_replaced_url_receives_undelivered_messages(database, receiver):
    with MockSite({"/old": make_redirect(receiver.hook_url, 307)}) as old_site:
        run_command("alerts", "add", "birds", "pelican", "-heron", "--webhook", old_site.get_url("/old"))
        save_story(database, "a")
        assert (run_alerts(database), receiver.requests) == (1, [])
    run_command("alerts", "add", "birds", "pelican", "--webhook", receiver.hook_url, "--replace")
    assert (run_alerts(database), len(receiver.requests)) == (0, 1)
    assert json.loads(run_command("alerts", "list", "--format", "jsonl"))["matches"] == 1
    run_command("alerts", "remove", "birds")
    assert run_read(database, outbox.list_destination_statuses) == []


def test_notification_keeps_page_text_literal(sqlite_database, receiver, caplog):
    pytest.importorskip("apprise")
    caplog.set_level(logging.DEBUG)
    url = receiver.hook_url.replace("http:", "json:") + "?format=html"
    assert "s3cret" not in run_command("alerts", "add", "birds", "pelican", "--notify", url)
    save_story(sqlite_database, "a", title="<b>Bold</b>\r\nBcc: x", text="@everyone <!channel> a pelican")
    assert run_alerts(sqlite_database) == 0
    [notification] = receiver.messages
    body = notification["message"]
    assert "&lt;b&gt;Bold" in body and "Quill" in body and f"{URL}/a" in body and "pelican" in body
    assert "@everyone" not in body and "&lt;!channel" not in body and "\n" not in notification["title"]
    assert HOOK_PATH not in caplog.text


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["birds", "heron"], "already exists"),
        (["a/b", "heron"], "Invalid alert name"),
        (["a", "heron OR"], "at character 7"),
        (["a", "?!"], "must contain a word"),
        (["a", "heron", "--kind", "listing"], "never matches a listing"),
        (["a", "heron", "--since", "soon"], "is not a date"),
        (["a", "heron", "--webhook", "ftp://127.0.0.1/s3cret"], "webhook URL is invalid"),
        (["a", "heron", "--secret", "whsec_s3cret!"], "Base64"),
    ],
)
def test_invalid_alert_is_refused(sqlite_database, arguments, expected):
    add_alert(sqlite_database)
    with pytest.raises(CrawlerError, match=expected) as error:
        run_command("alerts", "add", *arguments)
    assert "s3cret" not in str(error.value)


def test_crawl_and_import_deliver_matches(sqlite_database, receiver, tmp_path):
    add_alert(sqlite_database, query="title:pelican", webhook=receiver.hook_url)
    now = datetime.now(UTC).isoformat(timespec="seconds")
    (tmp_path / "saved.html").write_text(make_article("Pelicans leave the harbour", published=now))
    run_command("import", str(tmp_path / "saved.html"), "--url", URL)
    routes = {"/": make_listing("/story", title="Pelican Post"), "/story": make_article("Pelican seen", published=now)}
    with MockSite(routes) as site:
        result = run_byline(tmp_path, "crawl", site.get_url("/"), *NO_DELAY_SETTINGS)
    assert [message["url"] for message in receiver.messages] == [URL, site.get_url("/story")], result.stderr
