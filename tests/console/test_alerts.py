from xml.etree import ElementTree

from _byline.crawler.console.access import AccessPolicy
from _byline.crawler.store.alerts.definitions import load_alert
from tests.alerts.helpers import Receiver, add_alert, run_alerts, save_story
from tests.console.client import create_client, get_html, post_form, select_text, select_texts
from tests.store.factories import URL, run_read


def get_form_values(page, css):
    return {
        field.attrib["name"]: field.attrib.get("value", "") for field in page.css(f"{css} input:not([type=checkbox])")
    }


def test_search_is_saved_edited_and_removed(client, database, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    assert "at character 9" in select_text(get_html(client, "/pages", 400, q="pelican OR"))
    link = get_html(client, "/pages", q="pelican -heron", site="example.org").css("a[href^='/alerts?']::attr(href)")
    form = get_form_values(get_html(client, link.get()), "#new-alert")
    with Receiver() as receiver:
        form |= {"name": "Birds? 100%", "webhook": receiver.hook_url, "secret": "s3cret"}
        assert "s3cret" not in post_form(client, "/alerts", 400, **form | {"q": "(a"}).get()
        post_form(client, "/alerts", **form)
        save_story(database, "a", title="<i>Landed</i>")
        save_story(database, "b", site="example.net")
        run_alerts(database)
        path = get_html(client, "/alerts").css("main h2 a::attr(href)").get()
        page = post_form(client, f"{path}/test")
    assert "accepted the test message" in select_text(page) and "s3cret" not in page.get()
    assert (select_texts(page, ".page-list h2"), select_texts(page, "mark")) == (["<i>Landed</i>"], ["pelicans"])
    assert len(page.css(".chart rect")) == 1

    form = get_form_values(page, "#edit-alert") | {"name": "birds", "q": "heron"}
    post_form(client, path, **form)
    alert = run_read(database, load_alert, "birds")
    assert (alert.query, alert.filters, alert.secret) == ("heron", {"site": ["example.org"]}, "s3cret")
    assert [destination.url for destination in alert.destinations] == [receiver.hook_url]
    key = page.css("[name=removed_destinations]::attr(value)").get()
    post_form(client, "/alerts/birds", **form, removed_destinations=key, remove_secret="true")
    alert = run_read(database, load_alert, "birds")
    assert (alert.destinations, alert.secret) == ((), None)
    assert "No alerts yet" in select_text(post_form(client, "/alerts/birds/remove"))
    get_html(client, "/alerts/birds.atom", 404)


def test_feed_is_text_and_needs_only_its_key(sqlite_database):
    add_alert(sqlite_database)
    add_alert(sqlite_database, "other")
    save_story(sqlite_database, "a", title="<b>Landed</b>\x08 & left")
    run_alerts(sqlite_database)
    token = "0123456789abcdef"
    with create_client(sqlite_database, AccessPolicy(token=token)) as client:
        html = client.get("/alerts/birds", headers={"Authorization": f"Bearer {token}"}).text
        query = html.partition("/alerts/birds.atom")[2].partition('"')[0]
        paths = ("/alerts/birds.atom", f"/alerts/other.atom{query}", f"/alerts/birds{query}")
        assert [client.get(path).status_code for path in paths] == [401] * 3
        [entry] = ElementTree.fromstring(client.get(f"/alerts/birds.atom{query}").content).findall("{*}entry")
    assert (entry.findtext("{*}title"), entry.findtext("{*}author/{*}name")) == ("<b>Landed</b> & left", "Mara Quill")
    assert entry.find("{*}link").get("href") == f"{URL}/a" and "pelicans" in entry.findtext("{*}summary")
