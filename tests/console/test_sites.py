from sqlalchemy import text

from tests.console.client import get_html, select_text, select_texts
from tests.store.factories import save_fake_page


def test_site_filter_and_suggestions_match_part_of_name(client, database):
    for site in ("quaypost.example", "eveningpost.example", "herald.example"):
        save_fake_page(database, f"https://{site}/story", title=site)
    titles = select_texts(get_html(client, "/pages", site="Post"), ".page-list h2")
    assert sorted(titles) == ["eveningpost.example", "quaypost.example"]
    assert not get_html(client, "/pages", site="post.example").css(".page-list")
    assert client.get("/api/sites?q=Yp").json()["items"] == [{"name": "quaypost.example", "pages": 1, "articles": 1}]


def test_download_reports_pruned_pages(sqlite_client, sqlite_database):
    for number in (1, 2):
        save_fake_page(sqlite_database, f"https://a.example/{number}")
    sqlite_database.run_transaction(
        lambda connection: connection.execute(text("DELETE FROM originals WHERE page_id = 1"))
    )
    sqlite_client.headers["Accept"] = "text/html"
    page = get_html(sqlite_client, "/export", format="warc")
    assert select_text(page, "h1") == "1 of 2 pages cannot be exported in this format"
    response = sqlite_client.get(page.css("a.primary").attrib["href"])
    assert (response.headers["Content-Type"], response.headers["Byline-Omitted-Pages"]) == ("application/gzip", "1")
