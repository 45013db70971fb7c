import pytest
from sqlalchemy import text as sql

from _byline.crawler.console.review_form import ReviewForm
from _byline.crawler.errors import CrawlerError
from _byline.crawler.store.pages.records import load_page_record
from _byline.crawler.store.review.corrections import load_correction
from _byline.crawler.store.review.queue import get_review_queue
from _byline.crawler.topic.definition import Topic
from _byline.crawler.topic.state import save_topic
from tests.console.client import get_html, post_form, select_text, select_texts
from tests.store.factories import (
    extract_and_save,
    make_html,
    query_column,
    query_rows,
    run_read,
    run_write,
    save_fake_page,
)


def get_form_title(page):
    return page.css("[name=title]::text").get()


def get_form_data(page):
    """Return the data that a browser submits for the unmodified review form in `page`."""
    return {
        "page_changed_at": page.css("[name=page_changed_at]::attr(value)").get(),
        "initial_values": page.css("[name=initial_values]::attr(value)").get(),
        "title": get_form_title(page),
        "published": page.css("[name=published]::attr(value)").get(),
        "author": page.css("[name=author]::attr(value)").getall(),
        "author_kind": ["person"] * len(page.css("[name=author]")),
    }


def test_review_queue_orders_by_confidence_and_interleaves_sites(client, database):
    for name, confidence in {"a1": 0.1, "a2": 0.2, "a3": 0.3, "b1": 0.6, "b2": 0.9, "c1": 0.5}.items():
        save_fake_page(database, f"https://{name[0]}.example/{name}", title=name, confidence=confidence)
    save_fake_page(database, "https://d.example/", kind="listing")
    expected = ["a1", "c1", "b1", "a2", "b2", "a3"]
    assert [entry.title for entry in run_read(database, get_review_queue, 10)] == expected
    page, order = get_html(client, "/review"), []
    while action := page.css("#review-form::attr(action)").get():
        order.append(get_form_title(page))
        page = post_form(client, action, **get_form_data(page))
    assert order == expected
    assert "6 pages reviewed" in select_text(page) and "byline train" in select_text(page)


def test_review_excludes_skipped_pages(sqlite_client, sqlite_database):
    for number in (1, 2):
        save_fake_page(sqlite_database, f"https://a.example/{number}", title=f"Page {number}", confidence=number / 10)
    page = get_html(sqlite_client, get_html(sqlite_client, "/review").css("[data-key=s]::attr(href)").get())
    assert get_form_title(page) == "Page 2"
    assert "1 page that you skipped" in select_text(
        post_form(sqlite_client, page.css("#review-form::attr(action)").get())
    )


def test_correction_overrides_extraction_survives_recrawl_and_is_reversible(client, database):
    extract_and_save(database, body=make_html())
    page = get_html(client, "/review/1")
    advertisement = page.xpath("//button[.='Buy boats']")
    assert advertisement.attrib["data-label"] == "boilerplate"
    changes = {
        "title": "The harbour is open",
        "published": "4 March 2026",
        "author": ["Li Wei", "Coast Wire", ""],
        "author_kind": ["person", "organization", "person"],
        "blocks": f"main {advertisement.attrib['data-xpath']}\r\n",
    }
    page = post_form(client, "/review/1", action="save", **get_form_data(page) | changes)
    assert page.xpath("//button[.='Buy boats']").attrib["data-label"] == "main"
    extract_and_save(database, body=make_html(author="Someone Else"))
    assert query_rows(database, "SELECT name, kind, title, published FROM bylines ORDER BY name") == [
        ("Coast Wire", "organization", "The harbour is open", "2026-03-04"),
        ("Li Wei", "person", "The harbour is open", "2026-03-04"),
    ]
    assert select_texts(get_html(client, "/pages?q=boats wei"), ".page-list h2") == ["The harbour is open"]
    post_form(client, "/review/1/revert")
    assert query_column(database, "SELECT name FROM bylines") == ["Someone Else"]


def test_correction_contains_only_changed_fields(sqlite_client, sqlite_database):
    save_fake_page(sqlite_database, published="2026-03-04T09:00:00+01:00")
    form = get_form_data(get_html(sqlite_client, "/review/1"))
    post_form(sqlite_client, "/review/1", **form | {"author": ["", ""]})
    assert run_read(sqlite_database, load_correction, 1).fields == {"authors": []}


def test_review_clears_title_and_date(sqlite_client, sqlite_database):
    save_fake_page(sqlite_database, published="2026-03-04")
    post_form(sqlite_client, "/review/1", title="", published="")
    assert run_read(sqlite_database, load_correction, 1).fields == {"title": None, "published": None}


def test_invalid_review_form_preserves_input_and_stores_nothing(sqlite_client, sqlite_database):
    extract_and_save(sqlite_database)
    form = get_form_data(get_html(sqlite_client, "/review/1")) | {"title": "Typed with care"}
    for invalid_fields, message in [
        ({"published": "3/4/2026"}, "ambiguous"),
        ({"blocks": "main /html/nowhere"}, "no block at"),
        ({"published": "9999"}, "the year must be"),
        ({"on_topic": "true"}, "no topic"),
    ]:
        page = post_form(sqlite_client, "/review/1", 400, **form | invalid_fields)
        assert message in select_text(page, "[role=alert]") and get_form_title(page) == "Typed with care"
        assert page.css("#review-form[data-unsaved]")
    assert run_read(sqlite_database, load_correction, 1) is None


def test_concurrent_correction_is_shown_and_replaced_only_on_request(client, database):
    save_fake_page(database)
    form = get_form_data(get_html(client, "/review/1"))
    post_form(client, "/review/1", **form | {"title": "Their title", "published": "2026-03-04"})
    form |= {"title": "My title"}
    page = post_form(client, "/review/1", 400, **form)
    assert select_texts(page, "#concurrent-changes dd") == ["Their title", "2026-03-04"]
    page = post_form(client, "/review/1", 400, **get_form_data(page))
    assert query_column(database, "SELECT title FROM pages") == ["Their title"]
    post_form(client, "/review/1", **get_form_data(page), overwrite=page.css("[name=overwrite]").attrib["value"])
    assert query_rows(database, "SELECT title, published FROM pages") == [("My title", "2026-03-04")]


def test_concurrent_corrections_of_different_fields_are_merged(sqlite_client, sqlite_database):
    save_fake_page(sqlite_database)
    form = get_form_data(get_html(sqlite_client, "/review/1"))
    post_form(sqlite_client, "/review/1", **form | {"author": ["Li Wei", ""]})
    page = post_form(sqlite_client, "/review/1", 400, **form | {"title": "My title"})
    assert select_texts(page, "#concurrent-changes dd") == ["Li Wei"] and not page.css("[name=overwrite]")
    post_form(sqlite_client, "/review/1", **get_form_data(page))
    assert query_rows(sqlite_database, "SELECT title, name FROM bylines") == [("My title", "Li Wei")]


def test_repeated_submission_succeeds(sqlite_client, sqlite_database):
    save_fake_page(sqlite_database)
    changes = {
        "title": "New  title",
        "published": "4 March 2026",
        "author": ["Li Wei, Zoe Marsh", ""],
        "action": "save",
    }
    form = get_form_data(get_html(sqlite_client, "/review/1")) | changes
    for _ in range(2):
        assert "Saved." in select_text(post_form(sqlite_client, "/review/1", **form))


def test_discard_asks_first_and_removes_topic_mark(client, database):
    save_fake_page(database)
    run_write(database, save_topic, Topic(name="diggers", keywords={"excavator": 1}))
    post_form(client, "/review/1", title="New title", on_topic="true")
    assert "To be discarded: the title, the topic mark." in select_text(get_html(client, "/review/1/revert"))
    assert query_column(database, "SELECT title FROM pages") == ["New title"]
    page = post_form(client, "/review/1/revert")
    assert not page.css("[name=on_topic][checked]")
    assert run_read(database, load_page_record, 1)["on_topic"] is False


def test_review_corrects_pruned_page(sqlite_client, sqlite_database):
    save_fake_page(sqlite_database)
    sqlite_database.run_transaction(lambda connection: connection.execute(sql("DELETE FROM originals")))
    assert "pruned" in select_text(get_html(sqlite_client, "/review"), "#blocks")
    post_form(sqlite_client, "/review/1", author="Li Wei")
    assert query_column(sqlite_database, "SELECT name FROM bylines") == ["Li Wei"]


def test_review_sets_topic_label(client, database):
    save_fake_page(database)
    run_write(database, save_topic, Topic(name="diggers", keywords={"excavator": 1}))
    for value, expected in (("true", True), ("false", False)):
        page = post_form(client, "/review/1", action="save", on_topic=value)
        assert page.css("[name=on_topic][checked]::attr(value)").getall() == [value]
        assert run_read(database, load_page_record, 1)["on_topic"] is expected


def test_category_filter_is_case_insensitive(client, database):
    save_fake_page(database)
    run_write(database, save_topic, Topic(keywords={"excavator": 1}))
    post_form(client, "/review/1", on_topic="true")
    database.run_transaction(lambda connection: connection.execute(sql("UPDATE topic_pages SET category = 'Öl'")))
    page = get_html(client, "/pages", category="öL", on_topic="true")
    assert select_texts(page, ".page-list h2") == ["About harbour"] and "Öl" in select_texts(
        page, "[name=category] option"
    )


EMPTY_PAGE = {"title": None, "published": None, "authors": []}


@pytest.mark.parametrize(
    ("field_value", "expected"),
    [
        ("2026-03-04T23:30-05:00", "2026-03-04T23:30-05:00"),
        ("2026-03-04 23:30", "2026-03-04T23:30"),
        ("4.3.2026", "2026-03-04"),
        ("March 2026", "2026-03"),
        ("2026", "2026"),
    ],
)
def test_review_form_preserves_date_precision(field_value, expected):
    assert ReviewForm(published=field_value).get_changes(EMPTY_PAGE) == {"published": expected}


@pytest.mark.parametrize(
    "field_value", ["2026-02-30", "4 March 2026 23:30 -05:00", "soon", "0219", "0219-03-04", "9999-01-01"]
)
def test_review_form_rejects_invalid_date(field_value):
    with pytest.raises(CrawlerError):
        ReviewForm(published=field_value).get_changes(EMPTY_PAGE)


@pytest.mark.parametrize(
    ("field_value", "kind", "expected"),
    [
        ("Li Wei, Mara Quill and Zoe Marsh", "person", ["Li Wei", "Mara Quill", "Zoe Marsh"]),
        ("林望舒、沈听澜", "person", ["林望舒", "沈听澜"]),
        ("王伟，李娜", "person", ["王伟", "李娜"]),
        ("王伟, 李娜", "person", ["王伟", "李娜"]),
        ("Li Wei，Mara Quill", "person", ["Li Wei", "Mara Quill"]),
        ("García Márquez, Gabriel José", "person", ["García Márquez, Gabriel José"]),
        ("van der Berg, Anna M.", "person", ["van der Berg, Anna M."]),
        ("Mara Quill, Gabriel José", "person", ["Mara Quill", "Gabriel José"]),
        ("Tom Quill, Jr.", "person", ["Tom Quill, Jr."]),
        ("Coast Wire and Picture Service", "organization", ["Coast Wire and Picture Service"]),
    ],
)
def test_review_form_splits_multiple_author_names(field_value, kind, expected):
    assert [
        author.name
        for author in ReviewForm(author=[field_value], author_kind=[kind]).get_changes(EMPTY_PAGE)["authors"]
    ] == expected
