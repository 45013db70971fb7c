import csv
import io
import json
import zipfile
from dataclasses import fields

import pytest

from _byline.crawler.console.schemas import PageResponse
from _byline.crawler.store.review import corrections
from _byline.extract.page import Comment, Image
from tests.console.client import get_html, select_text, select_texts
from tests.store.factories import URL, extract_and_save, make_article_text, make_datetime, run_write, save_fake_page


def get_titles(page):
    return select_texts(page, ".page-list h2")


@pytest.fixture
def stored_pages(database):
    save_fake_page(
        database, "https://a.example/1", title="Ferry", published="2026-03-01", text="The night ferry returns."
    )
    save_fake_page(
        database,
        "https://a.example/2",
        title="Pump",
        published="2026-03-03",
        text="A pump for the ferry.",
        author_names=["Li Wei"],
    )
    save_fake_page(
        database, "https://b.example/3", title="挖掘机", published="2026-03-02", text="电动挖掘机下线", language="zh"
    )
    save_fake_page(
        database,
        "https://b.example/",
        title="Home page",
        text="Home",
        kind="listing",
        capture={"fetched_at": make_datetime(9)},
    )
    run_write(database, corrections.confirm_page, 2)


def test_empty_views_link_to_crawl_form(client):
    assert "start a crawl" in select_text(get_html(client, "/"), ".empty-state")
    for path in ("/pages", "/pages?q=ferry", "/authors", "/review"):
        assert select_texts(get_html(client, path), ".empty-state a[href='/']") == ["Start a crawl"]


def test_page_list_applies_search_and_filters(client, stored_pages):
    for query, expected in {
        "": ["Home page", "Pump", "挖掘机", "Ferry"],
        "q=ferry": ["Ferry", "Pump"],
        'q="night ferry"': ["Ferry"],
        "q=挖掘": ["挖掘机"],
        "q=ferry&author=li wei": ["Pump"],
        "author=Mara Quill": ["挖掘机", "Ferry"],
        "author=Mara Quill&site=a.example": ["Ferry"],
        "author=uill": ["挖掘机", "Ferry"],
        "site=https://B.example/news&kind=article": ["挖掘机"],
        "language=ZH": ["挖掘机"],
        "since=2 March 2026&until=3.3.2026": ["Pump", "挖掘机"],
        "reviewed=true": ["Pump"],
        "reviewed=false&site=a.example&on_topic=&category=": ["Ferry"],
    }.items():
        page = get_html(client, f"/pages?{query}")
        assert get_titles(page) == expected, query
        assert select_text(page, ".results b").startswith(f"{len(expected)} page"), query
    page = get_html(client, "/pages?q=FERRY")
    assert select_texts(page, "mark") == ["ferry", "ferry"]
    assert page.css("#sites option::attr(value)").getall() == ["a.example", "b.example"]
    assert select_texts(page, "[name=language] option") == ["Any", "en", "zh"]


def test_special_characters_in_query_return_no_results(client, stored_pages):
    for value in ("'; DROP TABLE pages --", '"*(', "%", "\0z"):
        for name in ("q", "author", "site", "category"):
            assert "No page matches" in select_text(get_html(client, "/pages", **{name: value})), (name, value)
        assert "No author matches" in select_text(get_html(client, "/authors", q=value))


def test_invalid_parameters_show_error_messages(sqlite_client):
    page = get_html(sqlite_client, "/pages?q=ferry&since=whenever", 400)
    assert "'whenever' is not a date" in select_text(page, "[role=alert]")
    assert page.css("[name=q]::attr(value)").get() == "ferry"
    assert "Page 7 does not exist" in select_text(get_html(sqlite_client, "/pages/7", 404))
    assert "Author 7 does not exist" in select_text(get_html(sqlite_client, "/authors/7", 404))
    assert "page_id" in select_text(get_html(sqlite_client, f"/pages/{2**64}", 422))
    assert "page" in select_text(get_html(sqlite_client, "/pages?page=0", 422), "[role=alert]")


def test_pagination_lists_each_page_once(client, database):
    for number in range(27):
        save_fake_page(database, f"{URL}{number}", published="2026-03-01", text=f"Ferry number {number}.")
    for path in ("/pages?site=example.org", "/pages?q=ferry"):
        first = get_html(client, path)
        second = get_html(client, first.css("[rel=next]::attr(href)").get())
        assert (len(get_titles(first)), len(set(get_titles(first) + get_titles(second)))) == (25, 27)
        assert not second.css("[rel=next]")
        assert "page=" not in second.css(".exports a::attr(href)").get()
    assert "out of range" in select_text(get_html(client, "/pages?page=9"))


def test_search_reports_truncated_ranking_window(client, stored_pages, monkeypatch):
    monkeypatch.setattr("_byline.crawler.console.views.pages.RANK_WINDOW", 1)
    page = get_html(client, "/pages?q=ferry")
    assert "More than 1 page. Only the 1 most recently stored are ranked" in select_text(page, ".results")


def test_page_view_shows_all_stored_fields(client, database):
    optional_fields = {
        "comments": (Comment(author="skipper", text="About time."),),
        "images": (Image(url="https://example.org/quay.jpg", caption="The quay"),),
        "published": "2026-03-01T23:30:00-05:00",
    }
    save_fake_page(
        database,
        text=f"The repairs cost two million.\n\n{make_article_text()}",
        capture={"fetched_at": make_datetime(1)},
        **optional_fields,
    )
    save_fake_page(
        database,
        text=f"The repairs cost three million.\n\n{make_article_text()}",
        capture={"fetched_at": make_datetime(2)},
        **optional_fields,
    )
    save_fake_page(database, "https://other.example/copy", title="The same story", text=make_article_text())
    page = get_html(client, "/pages/1")
    assert select_texts(page, ".prose p")[0] == "The repairs cost three million."
    assert "Mara Quill 90% confidencefrom the byline" in select_text(page, "aside")
    assert "1 Mar 2026, 23:30 −05:00" in select_texts(page, "dd")
    assert select_text(page, ".summary p") and select_texts(page, ".chips a")
    assert "skipperAbout time." in select_text(page)
    assert select_texts(page, "a[href='https://example.org/quay.jpg']") == ["The quay"]
    assert (select_texts(page, "del"), select_texts(page, "ins")) == (["two"], ["three"])
    assert select_texts(page, "aside a[href='/pages/2']") == ["The same story"]
    assert select_texts(get_html(client, "/pages/2"), "aside a[href='/pages/1']") == ["About harbour"]


def test_export_applies_current_filters(client, stored_pages):
    links = {
        link.css("::text").get(): link.attrib["href"] for link in get_html(client, "/pages?q=ferry").css(".exports a")
    }
    lines = client.get(links["JSON lines"])
    assert lines.headers["content-disposition"] == 'attachment; filename="pages.jsonl"'
    assert [json.loads(line)["title"] for line in lines.text.splitlines()] == ["Ferry", "Pump"]
    table = csv.DictReader(io.StringIO(client.get(links["CSV"]).content.decode("utf-8-sig")))
    assert [row["authors"] for row in table] == ["Mara Quill", "Li Wei"]
    assert client.get(links["WARC"]).content.startswith(b"\x1f\x8b")
    assert "not a date" in select_text(get_html(client, "/export?until=soon", 400))


def test_export_returns_reviewed_pages_as_labeled_archive(sqlite_client, sqlite_database):
    extract_and_save(sqlite_database)
    extract_and_save(sqlite_database, f"{URL}2")
    run_write(sqlite_database, corrections.correct_page, 2, authors=["Li Wei"])
    archive = zipfile.ZipFile(io.BytesIO(sqlite_client.get("/export?format=labeled&reviewed=true").content))
    labels = json.loads(archive.read("labeled/labels.jsonl"))
    assert (labels["authors"], labels["labeled_by"]) == (["Li Wei"], "person")
    assert b"<article>" in archive.read(f"labeled/{labels['file']}")


def test_api_paginates_lists(client, stored_pages):
    items, url = [], "/api/pages?kind=article&limit=2"
    while url:
        response = client.get(url).json()
        items, url = items + response["items"], response["next"]
    assert [(item["title"], item["authors"]) for item in items] == [
        ("Pump", ["Li Wei"]),
        ("挖掘机", ["Mara Quill"]),
        ("Ferry", ["Mara Quill"]),
    ]
    assert items[0]["opening"] == "A pump for the ferry."
    assert client.get("/api/authors/1").json()["merged"] == []
    (hit,) = client.get("/api/search?q=night").json()["items"]
    assert (hit["id"], hit["snippet"], hit["marks"]) == (1, "The night ferry returns.", [[4, 9]])
    (author,) = client.get("/api/authors?q=quill").json()["items"]
    assert (author["articles"], author["sites"]) == (2, ["a.example", "b.example"])
    assert client.get(f"/api/authors/{author['id']}").json()["articles_by_day"] == {"2026-03-01": 1, "2026-03-02": 1}


def test_api_is_read_only_and_matches_openapi_schema(sqlite_client, sqlite_database):
    save_fake_page(sqlite_database)
    paths = sqlite_client.get("/openapi.json").json()["paths"]
    assert {method for methods in paths.values() for method in methods} == {"get"}
    assert sqlite_client.delete("/api/pages/1").status_code == 405
    page = sqlite_client.get("/api/pages/1").json()
    assert page["text"] == make_article_text()
    absent = {"markdown", "file", "relevance", "on_topic", "category"}
    assert set(page) == {field.name for field in fields(PageResponse)} - absent
    examples = get_html(sqlite_client, "/docs").css("section a::attr(href)").getall()
    assert [sqlite_client.get(example).status_code for example in examples] == [200] * len(paths)
    for url, status, expected_detail in [
        ("/api/pages/9", 404, "Page 9 does not exist"),
        ("/api/search", 422, "q: "),
        ("/api/pages?auther=x", 422, "auther"),
        ("/api/pages?kind=essay", 400, "Unknown kind"),
    ]:
        response = sqlite_client.get(url)
        assert response.status_code == status and expected_detail in response.json()["detail"]
