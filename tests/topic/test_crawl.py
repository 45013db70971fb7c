import json

import pytest

from tests.mockserver import (
    MockResponse,
    MockSite,
    get_request_intervals,
    make_article,
    make_redirect,
    run_byline,
    run_query,
    run_scrapy,
    start_byline,
    wait_for_process,
    wait_until,
)
from tests.topic.subjects import generate_paragraphs, generate_text

NO_DELAY_OPTIONS = ("-s", "DOWNLOAD_DELAY=0")


def build_story(subject, number, links=()):
    related = "".join(f'<p><a href="{url}">{anchor}</a></p>' for url, anchor in links)
    page = make_article(f"Report {number} on the {subject} question", text=generate_paragraphs(subject, number))
    return page.replace("<footer>", f"<aside>{related}</aside><footer>")


def build_routes(base_url=""):
    """Return routes for 40 recipes and 12 excavator articles, which are reachable only through a football page."""
    recipes = [(f"/food/dish-{number}", f"Onion recipe {number}") for number in range(40)]
    excavator_links = [
        (f"{base_url}/plant/machine-{number}", f"Excavator bucket test {number}") for number in range(12)
    ]
    routes = {
        "/": build_story("cooking", 99, [*recipes, ("/yard", "The excavator yard")]),
        "/yard": build_story("football", 1, excavator_links[:1]),
    }
    routes |= {url: build_story("cooking", number, recipes[:3]) for number, (url, _) in enumerate(recipes)}
    for number in range(12):
        routes[f"/plant/machine-{number}"] = build_story(
            ("hydraulics", "electric")[number % 2], number, excavator_links[: number + 4]
        )
    return routes


def write_topic(directory, example=None):
    for name in "hydraulics", "electric":
        (directory / f"{name}.txt").write_text(generate_text(name, 100))
    categories = '[categories]\nhydraulics = ["hydraulics.txt"]\nelectric = ["electric.txt"]\n'
    examples = f'examples = ["{example}"]\n' if example else ""
    (directory / "topic.toml").write_text(f"{examples}[keywords]\nexcavator = 3\n{categories}")


def test_topic_crawl_reaches_relevant_pages_and_supports_export_mark_and_recrawl(tmp_path):
    with MockSite(build_routes() | {"/example": build_story("hydraulics", 50)}) as site:
        write_topic(tmp_path, site.get_url("/example"))
        (tmp_path / "seeds.txt").write_text(site.get_url("/"))
        arguments = ("-a", f"seeds={tmp_path}/seeds.txt", "-a", f"topic={tmp_path}/topic.toml", "-a", "limit=18")
        result = run_scrapy(tmp_path, "crawl", "topic", *arguments, *NO_DELAY_OPTIONS)
        assert result.returncode == 0, result.stderr
        assert "harvest 67%" in result.stderr.lower()
        records = [json.loads(line) for line in run_byline(tmp_path, "export", "--format", "jsonl").stdout.splitlines()]
        assert len(records) == 18
        categories_by_url = {record["url"]: record["category"] for record in records if record["on_topic"]}
        assert categories_by_url == {
            site.get_url(f"/plant/machine-{n}"): ("hydraulics", "electric")[n % 2] for n in range(12)
        }

        assert run_byline(tmp_path, "topic", "terms").stdout.startswith("excavator\t1\n")
        (tmp_path / "topic.txt").write_text("my own edit\t1\n")
        assert run_byline(tmp_path, "topic", "terms").stdout == (tmp_path / "topic.txt").read_text()
        assert (tmp_path / "topic.txt.1.bak").read_text() == "my own edit\t1\n"

        assert run_byline(tmp_path, "topic", "mark", site.get_url("/yard"), "--relevant").returncode == 0
        # A re-crawl needs only the database.
        (tmp_path / "topic.toml").unlink()
        site.routes["/plant/machine-0"] = build_story("cooking", 77)
        assert run_byline(tmp_path, "recrawl", "--all", *NO_DELAY_OPTIONS).returncode == 0
        on_topic_by_url = dict(run_query(tmp_path, "select url, on_topic from topic_pages"))
        assert (on_topic_by_url[site.get_url("/yard")], on_topic_by_url[site.get_url("/plant/machine-0")]) == (1, 0)
        assert site.get_paths().count("/example") == 1


def test_topic_crawl_resumes_after_sigkill(tmp_path):
    write_topic(tmp_path)
    with MockSite(build_routes()) as site:
        command = ("crawl", site.get_url("/"), "--topic", "topic.toml")
        process = start_byline(tmp_path, *command, "-s", "DOWNLOAD_DELAY=0.05")
        wait_until(lambda: len(site.requests) >= 8 or process.poll() is not None)
        process.kill()
        wait_for_process(process)
        assert run_byline(tmp_path, *command, *NO_DELAY_OPTIONS).returncode == 0
    assert run_query(tmp_path, "select count(*), sum(on_topic), count(category) from topic_pages") == [(54, 12, 12)]
    assert len(site.get_paths()) <= len(set(site.get_paths())) + 4


def test_low_priority_hosts_do_not_consume_limit_while_relevant_host_is_throttled(tmp_path):
    write_topic(tmp_path)
    with MockSite() as relevant_site, MockSite() as other:
        relevant_site.routes |= build_routes()
        other.routes |= build_routes(relevant_site.get_url("/").rstrip("/"))
        (tmp_path / "seeds.txt").write_text(f"{other.get_url('/')}\n{relevant_site.get_url('/plant/machine-11')}\n")
        (tmp_path / "byline.toml").write_text(f'[sites."{relevant_site.get_url("/").split("/")[2]}"]\ndelay = 0.2\n')
        assert (
            run_byline(
                tmp_path, "crawl", "seeds.txt", "--topic", "topic.toml", "--limit", 14, *NO_DELAY_OPTIONS
            ).returncode
            == 0
        )
    assert run_query(tmp_path, "select sum(on_topic) from topic_pages")[0][0] >= 10


def test_invalid_topic_file_fails_before_first_request(tmp_path):
    (tmp_path / "topic.toml").write_text('[keywords]\ndigger = "three"\n')
    with MockSite(build_routes()) as site:
        result = run_byline(tmp_path, "crawl", site.get_url("/"), "--topic", "topic.toml")
    assert result.returncode == 1
    assert "keywords.digger: expected a weight" in result.stderr
    assert "Traceback" not in result.stderr
    assert not site.requests


def test_news_crawl_does_not_import_topic_modules(tmp_path):
    with MockSite(build_routes()) as site:
        result = run_byline(
            tmp_path, "crawl", site.get_url("/"), "--limit", 2, *NO_DELAY_OPTIONS, env={"PYTHONPROFILEIMPORTTIME": "1"}
        )
    assert "_byline.crawler.store.pages.repository" in result.stderr
    for module in "_byline.crawler.topic", "_byline.extract.summarization", "wordfreq", "rjieba":
        assert module not in result.stderr


def test_exclude_pattern_blocks_links_to_other_hosts(tmp_path):
    write_topic(tmp_path)
    with MockSite() as site, MockSite(build_routes()) as other:
        site.routes["/"] = build_story("hydraulics", 1, [("/own", "Excavator"), (other.get_url("/yard"), "Excavator")])
        site.routes["/own"] = build_story("electric", 2)
        # The other host is also a seed, so that the address filter does not reject the link.
        (tmp_path / "seeds.txt").write_text(f"{site.get_url('/')}\n{other.get_url('/food/dish-1')}\n")
        pattern = f"^https?://(?!{site.get_url('/').removeprefix('http://')})"
        arguments = (f"-aseeds={tmp_path}/seeds.txt", f"-atopic={tmp_path}/topic.toml", f"-aexclude={pattern}")
        assert run_scrapy(tmp_path, "crawl", "topic", *arguments, *NO_DELAY_OPTIONS).returncode == 0
    queued = {url for (url,) in run_query(tmp_path, "select url from frontier where role = 'page'")}
    assert queued == {site.get_url("/"), site.get_url("/own"), other.get_url("/food/dish-1")}


@pytest.mark.parametrize(
    ("example", "robots", "expected_message"),
    [
        ("/private", "User-agent: *\nDisallow: /private", "disallowed by robots.txt"),
        ("/moved", "User-agent: *\nDisallow: /private", "disallowed by robots.txt"),
        ("/private", MockResponse(status=503), "robots.txt: HTTP 503"),
    ],
)
def test_example_download_obeys_robots_txt_and_delay(tmp_path, example, robots, expected_message):
    with MockSite(
        {"/robots.txt": robots, "/moved": make_redirect("/private"), "/private": build_story("hydraulics", 1)}
    ) as site:
        write_topic(tmp_path, site.get_url(example))
        result = run_byline(tmp_path, "crawl", site.get_url("/"), "--topic", "topic.toml", "-s", "DOWNLOAD_DELAY=0.2")
    assert result.returncode == 1
    assert expected_message in result.stderr
    assert site.get_paths() == ["/robots.txt", *{example} - {"/private"}]
    assert all(interval >= 0.2 for interval in get_request_intervals(site.requests))
