import csv
import gzip
import io
import json
import os
from compression import zstd
from itertools import pairwise
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from lxml import etree
from typer.testing import CliRunner

from _byline.crawler.cli.app import app
from _byline.crawler.policy.site_rights import TDMREP_PATH
from _byline.extract import pipeline
from tests.bulk.archives import build_warc_record, parse_json_lines
from tests.mockserver import MockResponse, MockSite, make_listing, run_byline

CC_BY = "https://creativecommons.org/licenses/by/4.0/"
URLS = ["https://a.example/news/wall", "https://b.example/news/copy", "https://b.example/news/bruecke"]
ENGLISH = "The council said on day {} that the harbour wall would be rebuilt, and that work <will> start in the spring."
GERMAN = (
    "Der Stadtrat hat am Tag {} beschlossen, dass die alte Brücke im nächsten Jahr nicht mehr befahren werden darf."
)


def build_page(title, sentence, language, published, head=""):
    paragraphs = "".join(f"<p>{sentence.format(n).replace('<', '&lt;')}</p>" for n in range(8))
    return (
        f'<html lang="{language}"><title>{title}</title>{head}'
        f'<meta property="article:published_time" content="{published}"><article><h1>{title}</h1>{paragraphs}</article>'
    )


WALL = build_page(
    "Wall: to be rebuilt", ENGLISH, "en", "2026-03-01T23:30:00-05:00", f'<link rel="license" href="{CC_BY}">'
)
COPY = build_page("Harbour works", ENGLISH, "en", "2026-03-02T10:00:00Z")
BRIDGE = build_page("Brücke gesperrt", GERMAN, "de", "2026-04-01T10:00:00Z", '<meta name="robots" content="noai">')


def run_command(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def get_urls(*arguments):
    return [record["url"] for record in parse_json_lines(run_command(*arguments).stdout)]


@pytest.fixture(autouse=True)
def archive(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.warc.gz").write_bytes(
        build_warc_record(URLS[0], WALL, warc_headers={"WARC-Record-ID": "<urn:test:1>"})
        + build_warc_record(URLS[1], COPY, headers={"TDM-Reservation": "1"})
        + build_warc_record(URLS[2], BRIDGE)
    )


@pytest.fixture(params=["extract", "export"])
def command(request, sqlite_database):
    if request.param == "extract":
        return "extract", "a.warc.gz"
    run_command("import", "a.warc.gz")
    return ("export",)


def test_output_name_determines_format_and_compression(command):
    readers = {
        "jsonl": lambda data: parse_json_lines(data.decode()),
        "csv": lambda data: csv.DictReader(io.StringIO(data.decode("utf-8-sig"))),
        "parquet": lambda data: pq.read_table(io.BytesIO(data)).to_pylist(),
    }
    for extension, read_records in readers.items():
        for suffix, decompress in {"": bytes, ".GZ": gzip.decompress, ".zst": zstd.decompress}.items():
            path = Path(f"out.{extension}{suffix}")
            assert "reserved rights: 2 (ai-train 1, tdm 1)" in run_command(*command, "-o", str(path)).stderr
            records = list(read_records(decompress(path.read_bytes())))
            assert [record["url"] for record in records] == URLS
            assert records[0]["license"] == CC_BY


def test_unknown_extension_requires_format(command):
    assert "Cannot infer the format of out.txt" in str(CliRunner().invoke(app, [*command, "-o", "out.txt"]).exception)
    assert not Path("out.txt").exists()
    run_command(*command, "-o", "out.txt", "--format", "jsonl")
    assert len(parse_json_lines(Path("out.txt").read_text())) == 3


def test_markdown_directory_has_front_matter(command):
    for _ in range(2):
        run_command(*command, "-f", "markdown", "-o", "pages")
    wall, *others = sorted(Path("pages").iterdir())
    _, front_matter, body = wall.read_text().split("---\n", 2)
    fields = {name: json.loads(value) for name, value in (line.split(": ", 1) for line in front_matter.splitlines())}
    assert (len(others), fields["title"], fields["license"]) == (2, "Wall: to be rebuilt", CC_BY)
    assert body.startswith("\nThe council said on day 0")


def test_tei_has_text_and_rights(command):
    run_command(*command, "-o", "corpus.xml")
    wall, copy, _ = etree.parse("corpus.xml").findall("{*}TEI")
    assert wall.find(".//{*}licence").get("target") == CC_BY
    assert wall.findtext(".//{*}body//{*}p") == ENGLISH.format(0)
    assert copy.findtext(".//{*}availability/{*}ab") == "tdm"


FILTER_CASES = [
    (["--site", "b.example"], [1, 2]),
    (["--language", "de"], [2]),
    (["--kind", "product"], []),
    (["--until", "2026-03-01"], [0]),
    (["--since", "2026-03-02", "--until", "2026-03"], [1]),
    (["--license", "cc-by"], [0]),
    (["--license", "any"], [0]),
    (["--license", "cc-by-sa"], []),
    (["--exclude-opt-out", "any"], [0]),
    (["--exclude-opt-out", "tdm,ai-train-images"], [0, 2]),
    (["--unique"], [0, 2]),
]


def test_extract_and_export_filters_agree(database):
    run_command("import", "a.warc.gz")
    for options, indices in FILTER_CASES:
        expected = [URLS[index] for index in indices]
        assert get_urls("extract", "a.warc.gz", *options) == get_urls("export", *options) == expected, options


def test_import_stores_only_matching_pages(sqlite_database):
    run_command("import", "a.warc.gz", "--site", "b.example", "--language", "en")
    assert get_urls("export") == [URLS[1]]


@pytest.mark.parametrize("options", [["--site", "c.example"], ["--language", "fr"], ["--since", "2026-06"]])
def test_known_mismatch_skips_models(monkeypatch, options):
    monkeypatch.setattr(pipeline, "build_features", None)
    result = run_command("extract", "a.warc.gz", *options)
    assert (result.exit_code, result.output) == (0, "")


def test_record_has_warc_id_and_capture_time():
    record = parse_json_lines(run_command("extract", "a.warc.gz").stdout)[0]
    assert (record["warc_record_id"], record["fetched_at"]) == ("<urn:test:1>", "2026-05-01T10:00:00Z")


def build_reserving_site():
    return MockSite(
        {
            "/robots.txt": "User-agent: *\nContent-Signal: ai-input=no\nDisallow: /private\nCrawl-delay: 0.1",
            TDMREP_PATH: '[{"location": "/wall", "tdm-reservation": 1}]',
            "/": make_listing("/wall"),
            "/wall": WALL,
            "/moved": MockResponse(status=302, headers={"Location": "/private/2"}),
        }
    )


def test_url_file_obeys_robots_txt_and_delay(monkeypatch):
    monkeypatch.setattr("_byline.crawler.bulk.downloads.DOWNLOAD_DELAY", 0)
    with build_reserving_site() as site:
        urls = [site.get_url(path) for path in ("/wall", "/private", "/moved", "/wall")]
        Path("urls.txt").write_text("\r\n".join(["# Pages", "", *urls]), encoding="utf-16")
        result = run_command("extract", "urls.txt")
    assert site.get_paths() == ["/robots.txt", TDMREP_PATH, "/wall", "/moved"]
    assert min(later.started_at - earlier.started_at for earlier, later in pairwise(site.requests)) >= 0.1
    assert [record["opt_out"] for record in parse_json_lines(result.stdout)] == [["ai-input", "tdm"]]
    assert (result.exit_code, result.stderr.count("disallowed by robots.txt")) == (1, 2)


def test_crawl_stores_origin_opt_outs(tmp_path, sqlite_database):
    with build_reserving_site() as site:
        imported_url = site.get_url("/wall/imported")
        Path("page.html").write_text(BRIDGE)
        run_command("import", "page.html", "--url", imported_url)
        assert (
            run_byline(
                tmp_path, "crawl", site.get_url(), "-s", "DOWNLOAD_DELAY=0", env={"BYLINE_DB": os.environ["BYLINE_DB"]}
            ).returncode
            == 0
        )
    assert site.get_paths()[:2] == ["/robots.txt", TDMREP_PATH]
    assert site.get_paths().count(TDMREP_PATH) == 1
    run_command("reextract")
    assert {record["url"]: record["opt_out"] for record in parse_json_lines(run_command("export").stdout)} == {
        imported_url: ["ai-input", "ai-train", "tdm"],
        site.get_url(): ["ai-input"],
        site.get_url("/wall"): ["ai-input", "tdm"],
    }
