"""`import byline`, and its pipeline in other people's Scrapy projects."""

import json
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest
import scrapy
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse
from scrapy.loader import ItemLoader
from scrapy.statscollectors import MemoryStatsCollector

import byline
from _byline import extract
from _byline.extract.html.parser import MAX_BYTES
from tests.mockserver import MockSite, make_article, make_redirect

URL = "https://example.org/news/story"
TITLE = "Harbour wall to be rebuilt"
PAGE = make_article(TITLE)


def run_python(directory, *arguments):
    result = subprocess.run([sys.executable, *arguments], cwd=directory, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_public_names_resolve():
    assert dir(byline) == sorted(byline.__all__)
    assert all(getattr(byline, name) for name in byline.__all__)
    assert byline.Page is extract.Page
    assert not hasattr(byline, "reading")


def test_import_loads_no_dependencies(tmp_path):
    loaded = run_python(tmp_path, "-c", "import sys, byline; print(*sys.modules)").split()
    assert not {"_byline", "numpy", "scrapy"} & set(loaded)


@pytest.mark.parametrize("name", ["extract", "crawler"])
def test_api_works_in_script_named_like_source_directory(tmp_path, name):
    (tmp_path / f"{name}.py").write_text(
        "import sys\nfrom byline import Page, fetch\n"
        "page = fetch(sys.argv[1], include=['keywords'])\nprint(isinstance(page, Page), page.title)"
    )
    with MockSite({"/story": PAGE}) as site:
        assert run_python(tmp_path, f"{name}.py", site.get_url("/story")) == f"True {TITLE}\n"


# The script finds a project after the installed packages, and `-m` finds it before them.
@pytest.mark.parametrize("scrapy_command", [[Path(sys.executable).with_name("scrapy")], ["-m", "scrapy"]])
def test_pipeline_works_in_project_named_crawler(tmp_path, scrapy_command):
    (tmp_path / "crawler").mkdir()
    files = {
        "scrapy.cfg": "[settings]\ndefault = crawler.settings",
        "crawler/__init__.py": "",
        "crawler/errors.py": "raise SystemExit('byline imported a module of this project')",
        "crawler/settings.py": (
            "SPIDER_MODULES = ['crawler.spider']\nITEM_PIPELINES = {'byline.ExtractionPipeline': 300}\n"
            "TELNETCONSOLE_ENABLED = REMOTE_CONTROL_ENABLED = COOKIES_ENABLED = False"
        ),
        "crawler/spider.py": (
            "import scrapy\nclass Mine(scrapy.Spider):\n    name = 'mine'\n"
            "    async def start(self): yield scrapy.Request(self.url)\n"
            "    def parse(self, response):\n"
            "        yield {'url': response.url}\n        yield {'url': self.url}\n"
            "        yield {'html': response.text}"
        ),
    }
    for name, source in files.items():
        (tmp_path / name).write_text(source)
    with MockSite({"/old": make_redirect("/story"), "/story": PAGE}) as site:
        run_python(tmp_path, *scrapy_command, "crawl", "mine", "-a", f"url={site.get_url('/old')}", "-O", "items.json")
    items = json.loads((tmp_path / "items.json").read_text())
    assert [(item["title"], item["authors"][0]["name"]) for item in items] == [(TITLE, "Ada Moss")] * 3


class Story(scrapy.Item):
    url = scrapy.Field()
    html = scrapy.Field()
    title = scrapy.Field()


class Download(scrapy.Item):
    url = scrapy.Field()
    body = scrapy.Field()


@dataclass
class Record:
    url: str
    title: str = ""
    authors: list = field(default_factory=list)


@dataclass(frozen=True)
class Frozen:
    html: str
    title: str = ""


@pytest.fixture
def crawler():
    crawler = Crawler(scrapy.Spider, {"BYLINE_WITH": "markdown, summary"})
    crawler.stats = MemoryStatsCollector(crawler)
    return crawler


@pytest.fixture
def pipeline(crawler):
    return byline.ExtractionPipeline.from_crawler(crawler)


def test_pipeline_adds_all_fields_to_dict_and_keeps_existing_values(pipeline):
    item = {"url": URL, "html": PAGE, "title": "Mine", "price": 3}
    expected = byline.extract(PAGE, URL, include=["markdown", "summary"]).to_dict() | item
    assert pipeline.process_item(item) == expected


def test_pipeline_reads_list_fields_of_item_loader(pipeline):
    loader = ItemLoader(item={})
    loader.add_value(None, {"url": URL, "html": PAGE})
    item = pipeline.process_item(loader.load_item())
    assert (item["url"], item["title"]) == ([URL], TITLE)


def test_pipeline_sets_only_declared_item_fields(pipeline):
    assert pipeline.process_item(Story(url=URL, html=PAGE)) == Story(url=URL, html=PAGE, title=TITLE)
    assert pipeline.process_item(Frozen(PAGE)) == Frozen(PAGE, TITLE)


def test_pipeline_converts_item_without_page_fields_to_dict(pipeline):
    assert pipeline.process_item(Download(url=URL, body=PAGE.encode()))["title"] == TITLE


def test_pipeline_finds_referenced_response_by_url(crawler, pipeline):
    body = make_article("Порт откроют весной").encode("koi8-r")
    response = HtmlResponse(URL, body=body, headers={"Content-Type": "text/html; charset=koi8-r"})
    crawler.signals.send_catch_log(signals.response_received, response=response, request=scrapy.Request(URL))
    record = pipeline.process_item(Record(f"{URL}#top"))
    assert (record.title, record.authors[0]["name"]) == ("Порт откроют весной", "Ada Moss")
    del response
    assert pipeline.process_item(Record(URL)) == Record(URL)


def test_pipeline_returns_oversized_item_unchanged_with_warning(crawler, pipeline, caplog):
    assert pipeline.process_item({"url": URL, "html": " " * (MAX_BYTES + 1)}).keys() == {"url", "html"}
    assert "larger than the limit" in caplog.text
    assert crawler.stats.get_value("byline/skipped") == 1
