from tests.console.client import get_html, post_form, select_text, select_texts
from tests.store.authors.helpers import get_partition, save_credit
from tests.store.factories import query_column, save_fake_page


def get_author_names(page):
    return select_texts(page, "tbody th a")


def get_author_path(client, name):
    return get_html(client, "/authors", q=name).css("tbody th a::attr(href)").get()


def test_author_list_supports_sorting_and_search(client, database):
    save_fake_page(database, "https://a.example/1", author_names=["Mara Quill"], published="2026-01-01")
    save_fake_page(database, "https://a.example/2", author_names=["Mara Quill", "Li Wei"], published="2026-02-01")
    save_fake_page(database, "https://a.example/3", author_names=["Zoe Marsh"], published="2026-03-01")
    page = get_html(client, "/authors")
    assert get_author_names(page) == ["Mara Quill", "Zoe Marsh", "Li Wei"]
    by_name = get_html(client, page.css("thead a::attr(href)").get())
    assert get_author_names(by_name) == ["Li Wei", "Mara Quill", "Zoe Marsh"]
    assert select_texts(by_name, "[aria-sort]") == ["Name"]
    assert get_author_names(get_html(client, "/authors?q=MAR&sort=last_seen")) == ["Zoe Marsh", "Mara Quill"]


def test_author_profile_shows_dates_sites_co_authors_and_subjects(client, database):
    save_fake_page(
        database,
        "https://a.example/1",
        author_names=["Mara Quill", "Li Wei"],
        published="2026-01-10",
        tags=("Fishing",),
    )
    save_fake_page(
        database,
        "https://a.example/1/amp",
        author_names=["Mara Quill", "Li Wei"],
        published="2026-01-10",
        title="About 1",
    )
    save_fake_page(
        database, "https://a.example/2", author_names=["Mara Quill"], published="2026-01-12", tags=("fishing",)
    )
    save_fake_page(
        database, "https://b.example/3", author_names=["Mara Quill"], published="2026-01-12", tags=("Fishing",)
    )
    page = get_html(client, get_author_path(client, "Mara"))
    assert "3 articles on 2 sites" in select_text(page)
    assert select_texts(page, "rect title") == ["10 Jan 2026: 1 article", "12 Jan 2026: 2 articles"]
    assert select_texts(page, ".bar-list li") == ["a.example2", "b.example1", "Li Wei1"]
    assert select_texts(page, ".chips a")[0].lower() == "fishing"
    assert len(page.css(".page-list li")) == 3


def test_author_merge_applies_to_later_crawls_and_is_reversible(client, database):
    save_fake_page(database, "https://a.example/1", author_names=["Mara Quill"])
    save_fake_page(database, "https://a.example/2", author_names=["Molly Penn"])
    target_path, source_path = get_author_path(client, "Mara Quill"), get_author_path(client, "Molly Penn")
    assert "No author is named 'Quill'" in select_text(post_form(client, f"{target_path}/merge", 400, name="Quill"))
    assert "already merged" in select_text(post_form(client, f"{target_path}/merge", 400, name="mara quill"))
    page = post_form(client, f"{target_path}/merge", name=" molly penn ")
    assert "2 articles" in select_text(page)
    save_fake_page(database, "https://a.example/3", author_names=["Molly Penn"])
    assert query_column(database, "SELECT name FROM bylines") == ["Mara Quill"] * 3
    assert select_texts(get_html(client, source_path), "h1") == ["Mara Quill"]
    assert "1 article on" in select_text(post_form(client, page.css("#merged-names form::attr(action)").get()))
    assert query_column(database, "SELECT name FROM bylines ORDER BY url") == ["Mara Quill", "Molly Penn", "Molly Penn"]


def test_author_list_and_api_apply_the_same_filters(client, database):
    for site, name, text in (
        ("a", "Mara Quill", "Dredging."),
        ("b", "Ivo Brandt", "Dredging."),
        ("a", "AFP", "Dredging on."),
    ):
        save_credit(database, name, site, text=text, title=f"By {name}")
    filters = {"query": "dredging", "site": "a.example", "kind": "person", "min_confidence": "", "since": "90d"}
    assert get_author_names(get_html(client, "/authors", **filters)) == ["Mara Quill", "By Mara Quill"]
    (item,) = client.get("/api/authors", params=filters).json()["items"]
    assert (item["name"], item["example"]["title"]) == ("Mara Quill", "By Mara Quill")
    assert client.get("/api/authors?min_confidence=0.95").json()["items"] == []
    assert "Unknown kind" in select_text(get_html(client, "/authors?kind=robot", 400))


def test_profile_shows_details_and_evidence_and_splits_spellings(client, database):
    urls = [save_credit(database, "Mara Quill", site, details={"bio": "<b>Ports</b>"}) for site in "ab"]
    page = get_html(client, "/authors/1")
    assert "<b>Ports</b> From JSON-LD" in select_text(page, "#profile")
    assert "same name, rare name" in select_text(page, "#spellings")
    record = client.get("/api/authors/1").json()
    assert (record["bio"], [item["site"] for item in record["spellings"]]) == (
        "<b>Ports</b>",
        ["a.example", "b.example"],
    )
    assert "Select the spellings" in select_text(post_form(client, "/authors/1/split", 400))
    page = post_form(client, "/authors/1/split", spelling=page.css("#spellings input::attr(value)").getall()[1])
    assert "Same name, not joined: author 1" in select_text(page)
    assert get_partition(database, urls) == "ab"


def test_merge_asks_before_moving_other_spellings(client, database):
    urls = [save_credit(database, name) for name in ("Ivo Brandt", "Mara Quill", "Molly Penn")]
    post_form(client, "/authors/2/merge", name="Molly Penn")
    page = post_form(client, "/authors/1/merge", name="Molly Penn")
    assert select_texts(page, "main button") == ["Merge 2 articles into Ivo Brandt"]
    assert get_partition(database, urls) == "abb"
    post_form(client, "/authors/1/merge", name=page.css("main button::attr(value)").get())
    assert get_partition(database, urls) == "aaa"
