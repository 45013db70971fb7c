"""`--scheduler`, on a real Dask scheduler with two worker processes."""

import subprocess
import sys
from contextlib import ExitStack

import pytest

from _byline.crawler.bulk import parallel
from _byline.crawler.errors import CrawlerError
from tests.bulk.archives import build_story_records
from tests.mockserver import ROOT, make_article, run_byline, run_query, start_byline, wait_for_process

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")

PAGE_COUNT = 300


@pytest.fixture
def cluster():
    # By default, a scheduler that is fetching a result from a killed worker retries for 30 s.
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "8s"}),
        distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None, protocol="tcp") as cluster,
    ):
        yield cluster


@pytest.fixture
def scheduler(cluster):
    return cluster.scheduler_address


@pytest.fixture
def workers(scheduler, tmp_path_factory):
    options = ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
    options += ["--local-directory", tmp_path_factory.mktemp("dask")]
    command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler, *options]
    with ExitStack() as stack:
        processes = [stack.enter_context(subprocess.Popen(command, cwd=ROOT, stderr=subprocess.DEVNULL)) for _ in "ab"]
        for process in processes:
            stack.callback(process.kill)
        with distributed.Client(scheduler) as client:
            client.wait_for_workers(2, timeout=150)
        yield processes


def test_cluster_output_matches_local_run_after_worker_loss(tmp_path, scheduler, workers):
    (tmp_path / "crawl.warc.gz").write_bytes(b"".join(build_story_records(PAGE_COUNT)))
    # The workers have a different working directory, so they cannot open this relative path.
    (tmp_path / "page.html").write_text(make_article("A page in a file"))
    inputs = ("crawl.warc.gz", "page.html")

    with start_byline(tmp_path, "extract", *inputs, "--scheduler", scheduler) as run:
        # The process blocks when the pipe is full, so most pages are still pending.
        output = run.stdout.readline()
        workers[0].kill()
        output += run.stdout.read()
        result = wait_for_process(run)
    assert result.returncode == 0, result.stderr
    assert output.count("\n") == PAGE_COUNT + 1
    assert output == run_byline(tmp_path, "extract", *inputs).stdout

    assert run_byline(tmp_path, "import", "page.html", "--scheduler", scheduler).returncode == 0
    assert run_query(tmp_path, "select title, name from bylines") == [("A page in a file", "Ada Moss")]


def test_scheduler_loss_reports_error_without_traceback(tmp_path, cluster, workers):
    (tmp_path / "crawl.warc.gz").write_bytes(build_story_records(1)[0] * 2000)
    run = start_byline(tmp_path, "extract", "crawl.warc.gz", "--scheduler", cluster.scheduler_address)
    run.stdout.readline()
    cluster.close()
    result = wait_for_process(run)
    assert result.returncode == 1
    assert result.stderr.startswith("Error: The Dask cluster at") and "Traceback" not in result.stderr


def test_map_in_order_raises_when_scheduler_has_no_workers(scheduler, monkeypatch):
    monkeypatch.setattr(parallel, "_CLUSTER_TIMEOUT_SECONDS", 3)
    with pytest.raises(CrawlerError, match="has no workers"):
        list(parallel.map_in_order(abs, [1], scheduler=scheduler))
