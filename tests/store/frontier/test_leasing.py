"""Tests for the frontier on both database backends, with a fake clock."""

import subprocess
import sys
import threading
from collections import Counter
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import delete, select, update

from _byline.crawler.store.frontier import hosts, queue, sites
from _byline.crawler.store.frontier.hosts import ThrottleUpdate
from _byline.crawler.store.frontier.leases import ALL_SITES, LeaseManager
from _byline.crawler.store.frontier.queue import FrontierEntry
from _byline.crawler.store.frontier.updates import FrontierUpdate
from _byline.crawler.store.frontier.workers import LEASE_TIMEOUT_SECONDS, WorkerRegistration
from _byline.crawler.store.reports import health
from _byline.crawler.store.tables import frontier as tables
from tests.mockserver import wait_until

SITE_A, SITE_B = "http://a.example/", "http://b.example/"
NO_THROTTLE = ThrottleUpdate(delay_seconds=0, slots=8)


class FrontierHarness:
    def __init__(self, database):
        self.database, self.now = database, 1_800_000_000.0
        database.clock = lambda: datetime.fromtimestamp(self.now, UTC)

    def run_transaction(self, function, *args, **options):
        return self.database.run_transaction(lambda connection: function(connection, *args, **options))

    def enqueue_urls(self, *urls, priority=0.5, **options):
        return self.run_transaction(
            queue.enqueue_urls, [FrontierEntry(url=url, priority=priority, depth=1, **options) for url in urls]
        )

    def start_worker(self, run_id=None, **options):
        worker = WorkerRegistration(run_id or "run", "test", 0.0)
        self.run_transaction(worker.send_heartbeat)
        return worker, LeaseManager(worker.id, run_id, **{"backfill": True, **options})

    def acquire_leases(self, lease_manager, max_count=100, **options):
        return self.run_transaction(
            lease_manager.acquire_leases, max_count, max_per_host=8, active_by_host={}, **options
        )

    def complete_lease(self, lease_manager, lease, throttle=NO_THROTTLE, **values):
        def complete(connection):
            if is_completed := lease_manager.complete_lease(connection, lease, FrontierUpdate(state="done", **values)):
                hosts.release_slot(connection, lease.host, throttle, self.now)
            return is_completed

        return self.database.run_transaction(complete)

    def drain_queue(self, lease_manager, **options):
        urls = []
        while leases := self.acquire_leases(lease_manager, **options):
            urls += [lease.url for lease in leases if self.complete_lease(lease_manager, lease)]
        return urls

    def get_rows(self, table=tables.frontier):
        with self.database.begin_read() as connection:
            return connection.execute(select(table)).all()


@pytest.fixture
def harness(database):
    return FrontierHarness(database)


def test_enqueue_adds_url_once_and_keeps_highest_priority(harness):
    assert harness.enqueue_urls(SITE_A + "1", SITE_A + "2") == [SITE_A + "1", SITE_A + "2"]
    assert harness.enqueue_urls(SITE_A + "2", priority=0.9) == []
    harness.enqueue_urls(SITE_A + "2", priority=0.1)
    assert harness.drain_queue(harness.start_worker()[1]) == [SITE_A + "2", SITE_A + "1"]
    assert harness.enqueue_urls(SITE_A + "1") == []
    assert harness.run_transaction(health.get_queue_size) == 0


def test_host_delay_starts_at_request_end_for_all_workers(harness):
    harness.enqueue_urls(SITE_A + "1", SITE_A + "2", SITE_B + "1")
    (_, first_manager), (_, second_manager) = harness.start_worker(), harness.start_worker()
    first = next(lease for lease in harness.acquire_leases(first_manager) if lease.host == "a.example")
    harness.now += 30
    assert harness.acquire_leases(second_manager) == []
    harness.complete_lease(first_manager, first, ThrottleUpdate(delay_seconds=5, slots=1))
    harness.now += 4.9
    assert harness.acquire_leases(second_manager) == []
    harness.now += 0.2
    assert [lease.host for lease in harness.acquire_leases(second_manager)] == ["a.example"]


def test_later_success_does_not_shorten_retry_after(harness):
    harness.enqueue_urls(*(f"{SITE_A}{n}" for n in range(12)))
    _, lease_manager = harness.start_worker()
    harness.complete_lease(lease_manager, *harness.acquire_leases(lease_manager))
    leases = harness.acquire_leases(lease_manager)
    assert len(leases) == 8
    harness.complete_lease(
        lease_manager, leases[0], ThrottleUpdate(delay_seconds=0, slots=1, retry_after_seconds=100, error="HTTP 429")
    )
    for lease in leases[1:]:
        harness.complete_lease(lease_manager, lease)
    assert harness.acquire_leases(lease_manager) == []
    assert not harness.run_transaction(lease_manager.has_pending_work)
    harness.now += 41
    assert harness.run_transaction(lease_manager.has_pending_work)
    harness.now += 60
    assert len(harness.acquire_leases(lease_manager)) == 3


def test_expired_lease_is_reassigned_and_cannot_be_completed(harness):
    harness.enqueue_urls(SITE_A)
    (_, slow_manager), (other_worker, fast_manager) = harness.start_worker(), harness.start_worker()
    [stale] = harness.acquire_leases(slow_manager)
    harness.now += LEASE_TIMEOUT_SECONDS - 1
    harness.run_transaction(other_worker.send_heartbeat)
    assert harness.acquire_leases(fast_manager) == []
    assert harness.run_transaction(fast_manager.has_pending_work)
    harness.now += 2
    harness.run_transaction(other_worker.send_heartbeat)
    [fresh] = harness.acquire_leases(fast_manager)
    assert not harness.complete_lease(slow_manager, stale, reason="stale")
    assert harness.complete_lease(fast_manager, fresh, reason="fresh")
    assert not harness.complete_lease(slow_manager, stale, reason="stale")
    assert [row.reason for row in harness.get_rows()] == ["fresh"]


def test_earlier_lease_of_same_worker_cannot_be_completed(harness):
    harness.enqueue_urls(SITE_A)
    worker, lease_manager = harness.start_worker()
    [stale] = harness.acquire_leases(lease_manager)
    harness.run_transaction(worker.release_leases)
    [fresh] = harness.acquire_leases(lease_manager)
    assert not harness.complete_lease(lease_manager, stale)
    assert harness.complete_lease(lease_manager, fresh)


@pytest.mark.parametrize(("machine", "released_count"), [(None, 1), ("elsewhere", 0)])
def test_leases_of_dead_local_process_are_released_immediately(harness, machine, released_count):
    harness.enqueue_urls(SITE_A)
    _, lease_manager = harness.start_worker()
    harness.acquire_leases(lease_manager)
    process = subprocess.Popen([sys.executable, "-S", "-c", ""])
    process.wait()
    changes = {"pid": process.pid} | ({"machine": machine} if machine else {})
    harness.run_transaction(lambda connection: connection.execute(update(tables.workers).values(changes)))
    assert len(harness.acquire_leases(harness.start_worker()[1])) == released_count


def test_workers_share_site_quota_and_skip_other_sites(harness):
    harness.enqueue_urls(*(f"{site}{n}" for site in (SITE_A, "http://www.a.example/", SITE_B) for n in range(9)))
    assert harness.run_transaction(sites.create_quota, "run", "a.example", 5)
    assert not harness.run_transaction(sites.create_quota, "run", "a.example", 5)
    (_, first_manager), (_, second_manager) = harness.start_worker("run"), harness.start_worker("run")
    [active_lease] = harness.acquire_leases(first_manager, max_count=1)
    urls = harness.drain_queue(second_manager)
    assert len(urls) == 4
    harness.run_transaction(first_manager.adjust_quota, active_lease, was_page=False)
    urls += harness.drain_queue(second_manager)
    assert len(urls) == 5
    assert not any(url.startswith(SITE_B) for url in urls)


def test_topic_crawl_leases_best_first_across_hosts(harness):
    for url, priority in (
        (SITE_A + "1", 0.9),
        (SITE_B + "1", 0.8),
        (SITE_A + "2", 0.7),
        (SITE_B + "2", 0.1),
        (SITE_A + "3", 0.05),
    ):
        harness.enqueue_urls(url, priority=priority)
    harness.run_transaction(sites.create_quota, "run", ALL_SITES, 4)
    assert harness.drain_queue(harness.start_worker("run", best_first=True)[1], max_count=1) == [
        SITE_A + "1",
        SITE_B + "1",
        SITE_A + "2",
        SITE_B + "2",
    ]


def test_min_priority_ratio_waits_for_host_of_best_link(harness):
    harness.enqueue_urls(SITE_A + "1", SITE_A + "2", priority=0.9)
    harness.enqueue_urls(SITE_B + "1", priority=0.1)
    harness.run_transaction(sites.create_quota, "run", ALL_SITES, 10)
    _, lease_manager = harness.start_worker("run", best_first=True)
    [lease] = harness.acquire_leases(lease_manager, min_priority_ratio=0.5)
    harness.complete_lease(lease_manager, lease, ThrottleUpdate(delay_seconds=1, slots=1))
    assert harness.acquire_leases(lease_manager, min_priority_ratio=0.5) == []
    [row] = [row for row in harness.get_rows() if row.host == "b.example"]
    harness.run_transaction(queue.update_priorities, {row.id: 0.6})
    assert [lease.url for lease in harness.acquire_leases(lease_manager, min_priority_ratio=0.5)] == [SITE_B + "1"]


def test_min_priority_ratio_waits_for_throttled_seed(harness):
    harness.enqueue_urls(SITE_A + "1", SITE_A + "2", priority=queue.SEED_PRIORITY)
    harness.enqueue_urls(SITE_B + "poor", priority=0.1)
    harness.run_transaction(sites.create_quota, "run", ALL_SITES, 10)
    _, lease_manager = harness.start_worker("run", best_first=True)
    [lease] = harness.acquire_leases(lease_manager, min_priority_ratio=0.5)
    harness.complete_lease(lease_manager, lease, ThrottleUpdate(delay_seconds=1, slots=1))
    assert harness.acquire_leases(lease_manager, min_priority_ratio=0.5) == []
    harness.enqueue_urls(SITE_B + "good", priority=0.6)
    assert [lease.url for lease in harness.acquire_leases(lease_manager, min_priority_ratio=0.5)] == [SITE_B + "good"]


def test_recrawl_leases_due_and_new_urls_but_not_archive_or_paused_site(harness):
    harness.enqueue_urls(SITE_A + "due", SITE_A + "later", SITE_B + "due")
    _, lease_manager = harness.start_worker()
    while leases := harness.acquire_leases(lease_manager):
        for lease in leases:
            harness.complete_lease(lease_manager, lease, due_at=harness.now + (50 if "later" in lease.url else 5))
    harness.enqueue_urls(SITE_A + "archive")
    harness.enqueue_urls(SITE_A + "new", SITE_A + "archive", new_if_unknown=True)
    assert harness.run_transaction(sites.set_paused, "b.example", True)
    harness.now += 10
    assert harness.run_transaction(queue.requeue_due_urls) == 2
    assert sorted(harness.drain_queue(harness.start_worker(backfill=False)[1])) == [SITE_A + "due", SITE_A + "new"]
    assert [visit.url for visit in harness.run_transaction(health.list_next_visits)] == [SITE_A + "later"]


def test_false_sitemap_lastmod_triggers_one_revisit(harness):
    harness.enqueue_urls(SITE_A)
    _, lease_manager = harness.start_worker()
    harness.complete_lease(lease_manager, *harness.acquire_leases(lease_manager), visited_at=harness.now)
    for modified_offset, visit_count in ((-5, 0), (5, 1), (10, 0)):
        harness.enqueue_urls(SITE_A, listed=True, modified=harness.now + modified_offset)
        assert len(harness.drain_queue(lease_manager)) == visit_count


def test_remove_site_deletes_its_rows_and_leases(harness):
    harness.run_transaction(sites.add_seeds, [SITE_A, SITE_B])
    _, lease_manager = harness.start_worker()
    lease = next(lease for lease in harness.acquire_leases(lease_manager) if lease.url == SITE_A)
    assert harness.run_transaction(sites.remove_site, "a.example")
    assert not harness.run_transaction(sites.remove_site, "a.example")
    assert not harness.complete_lease(lease_manager, lease)
    assert [row.url for row in harness.get_rows()] == [SITE_B]
    assert [site.site for site in harness.run_transaction(health.get_site_health)] == ["b.example"]


def test_lease_cost_is_independent_of_queue_length(sqlite_database):
    harness = FrontierHarness(sqlite_database)
    harness.run_transaction(sites.create_quota, "run", "a.example", 100)
    worker, lease_manager = harness.start_worker("run")

    def count_steps_for_page(connection):
        steps = []
        sqlite = connection.connection.driver_connection
        sqlite.set_progress_handler(lambda: steps.append(1), 1)
        worker.send_heartbeat(connection)
        queue.requeue_retries(connection)
        queue.requeue_due_urls(connection)
        [lease] = lease_manager.acquire_leases(connection, 1, max_per_host=8, active_by_host={})
        queue.enqueue_urls(connection, [FrontierEntry(url=f"{lease.url}/next", priority=0.1, depth=2)])
        lease_manager.complete_lease(connection, lease, FrontierUpdate(state="done"))
        hosts.release_slot(connection, lease.host, NO_THROTTLE, harness.now)
        lease_manager.has_pending_work(connection)
        sqlite.set_progress_handler(None, 1)
        return len(steps)

    harness.enqueue_urls(*(f"{SITE_A}short/{n}" for n in range(10)))
    short_queue_steps = harness.run_transaction(count_steps_for_page)
    harness.enqueue_urls(*(f"{SITE_A}long/{n}" for n in range(3000)))
    assert harness.run_transaction(count_steps_for_page) < 1.1 * short_queue_steps


def test_concurrent_workers_lease_each_url_once(harness):
    urls = [f"http://{host}.example/{n}" for host in "abcd" for n in range(15)]
    leased = []

    def run_worker(lease_manager):
        harness.enqueue_urls(*urls)
        while harness.run_transaction(lease_manager.has_pending_work):
            leased.extend(harness.drain_queue(lease_manager, max_count=3))

    threads = [threading.Thread(target=run_worker, args=(harness.start_worker()[1],)) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(leased) == sorted(urls)


STEPS = st.lists(
    st.tuples(st.sampled_from(["enqueue", "enqueue", "acquire", "complete", "crash"]), st.integers(0, 11)), max_size=25
)


@settings(max_examples=20, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck), database=None)
@given(STEPS)
def test_any_event_order_preserves_urls_and_host_counts(sqlite_database, steps):
    harness = FrontierHarness(sqlite_database)
    for table in (tables.frontier, tables.hosts):
        harness.run_transaction(lambda connection, table=table: connection.execute(delete(table)))
    worker, lease_manager = harness.start_worker()
    enqueued, active_leases, completed = set(), [], []
    for step, number in steps:
        if step == "enqueue":
            enqueued.add(url := f"{(SITE_A, SITE_B)[number % 2]}{number}")
            harness.enqueue_urls(url, priority=len(active_leases) / 10)
        elif step == "acquire":
            active_leases += harness.acquire_leases(lease_manager, max_count=number + 1)
        elif step == "crash":
            harness.run_transaction(worker.release_leases)
        elif active_leases and harness.complete_lease(
            lease_manager, lease := active_leases.pop(number % len(active_leases))
        ):
            completed.append(lease.url)
        states = Counter((row.host, row.state) for row in harness.get_rows())
        for host in harness.get_rows(tables.hosts):
            assert (host.waiting_count, host.active_count) == (
                states[host.host, "waiting"],
                states[host.host, "leased"],
            )
            assert host.active_count <= host.slots
    harness.run_transaction(worker.release_leases)
    assert sorted(completed + harness.drain_queue(lease_manager)) == sorted(enqueued)


@pytest.mark.parametrize("scenario", ["all open", "limits reached", "archives", "topic"])
def test_lease_cost_is_independent_of_host_count(sqlite_database, scenario, monkeypatch):
    monkeypatch.setattr("_byline.crawler.store.frontier.leases._FULL_SCAN_TIME_RATIO", 1e-9)
    harness = FrontierHarness(sqlite_database)
    names = [f"h{number}.example" for number in range(1000)]
    harness.enqueue_urls(*(f"http://{name}/" for name in names))
    harness.enqueue_urls(*(SITE_A + str(number) for number in range(4)), priority=queue.MIN_RECRAWL_PRIORITY)
    with harness.database.begin_write() as connection:
        for site in (*names, "a.example", ALL_SITES):
            sites.create_quota(connection, "run", site, 0 if scenario == "limits reached" and site in names else 9)
    lease_manager = harness.start_worker(
        None if scenario == "archives" else "run", backfill=False, best_first=scenario == "topic"
    )[1]
    for _ in range(3):
        steps = []
        with harness.database.begin_write() as connection:
            driver = connection.connection.driver_connection
            driver.set_progress_handler(lambda steps=steps: steps.append(1), 1)
            [lease] = lease_manager.acquire_leases(connection, 1, max_per_host=1, active_by_host={})
            driver.set_progress_handler(None, 1)
        harness.complete_lease(lease_manager, lease)
    assert len(steps) < len(names)


def test_full_scan_finds_host_with_new_urls(harness):
    harness.enqueue_urls(*(f"http://h{number}.example/" for number in range(200)))
    lease_manager = harness.start_worker(backfill=False)[1]
    assert harness.acquire_leases(lease_manager) == []
    harness.enqueue_urls(SITE_A, priority=queue.MIN_RECRAWL_PRIORITY)
    wait_until(lambda: [lease.url for lease in harness.acquire_leases(lease_manager)] == [SITE_A], timeout=30)


def test_topic_link_to_sitemap_has_no_sitemap_metadata(harness):
    harness.enqueue_urls(SITE_A + "map", role="sitemap", data=["excavator", "", 1.0, 0.5, []])
    [lease] = harness.acquire_leases(harness.start_worker()[1])
    assert (lease.sitemap_data, lease.declaring_site) == ({}, None)
