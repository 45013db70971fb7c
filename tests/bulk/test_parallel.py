import itertools
import os
import subprocess
import sys
from contextlib import closing

import pytest

from _byline.crawler.bulk import parallel
from _byline.crawler.bulk.parallel import map_in_order
from _byline.crawler.errors import CrawlerError
from tests.mockserver import ROOT, wait_for_process


def negate(number):
    yield
    return -number


def get_process_id(item):
    yield
    return os.getpid()


@pytest.mark.parametrize(
    ("item_count", "core_count", "seconds_per_item", "uses_pool"),
    [(255, 2, 0, False), (256, 2, 0, True), (256, 1, 0, False), (256, 2, 0.1, False)],
)
def test_map_in_order_uses_pool_only_for_backlog(monkeypatch, item_count, core_count, seconds_per_item, uses_pool):
    monkeypatch.setattr(os, "process_cpu_count", lambda: core_count)
    monkeypatch.setattr(parallel, "monotonic", itertools.count(step=seconds_per_item).__next__)
    process_ids = list(map_in_order(get_process_id, range(item_count), jobs=None))
    assert len(process_ids) == item_count
    assert (os.getpid() not in process_ids) == uses_pool


def test_map_in_order_limits_batch_bytes():
    items = iter(range(100))
    assert next(map_in_order(negate, items, get_size=lambda item: 3 * 2**20)) == 0
    assert next(items) == 2


def test_map_in_order_streams_infinite_input():
    with closing(map_in_order(negate, itertools.count(), jobs=2)) as results:
        assert list(itertools.islice(results, 1000)) == [-number for number in range(1000)]


def test_map_in_order_raises_when_worker_terminates():
    with pytest.raises(CrawlerError, match="worker process terminated unexpectedly"):
        list(map_in_order(os._exit, [1], jobs=2))


def test_workers_exit_when_parent_is_killed():
    script = (
        "import itertools; from _byline.crawler.bulk.parallel import map_in_order\n"
        "from tests.bulk.test_parallel import negate\n"
        "for _ in map_in_order(negate, itertools.count(), jobs=2): print(flush=True)"
    )
    parent = subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    parent.stdout.readline()
    parent.kill()
    # The workers inherit the pipes, so this times out if any worker is still running.
    assert wait_for_process(parent, timeout=60).returncode == -9
