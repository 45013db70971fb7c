import pytest

from _byline.crawler.errors import CrawlerError
from tests.store.authors.helpers import get_partition, save_credit
from tests.store.test_commands import run_command, run_csv_command, run_jsonl_command


def test_authors_are_ranked_by_matching_articles(database):
    for index in range(3):
        save_credit(database, "Mara Quill", text="Dredging resumes." if index == 0 else "Budget talks.")
        save_credit(database, "Reuters", text=f"Dredging, day {index}.")
    urls = [
        save_credit(database, "Ivo Brandt", text=f"Dredging {day}.", published=f"2026-03-0{day}", score=0.6)
        for day in (2, 1)
    ]
    rows = run_jsonl_command("authors", "--query", "dredging", "--kind", "person")
    assert [(row["name"], row["articles"]) for row in rows] == [("Ivo Brandt", 2), ("Mara Quill", 1)]
    assert rows[0]["example"] == urls[0]
    assert urls[0] in run_command("authors", "--query", "dredging").stdout
    assert [row["name"] for row in run_csv_command("authors", "-q", "dredging", "--min-confidence", "0.8")] == [
        "Reuters",
        "Mara Quill",
    ]
    with pytest.raises(CrawlerError, match="person or organization"):
        run_command("authors", "--kind", "article")


def test_profile_is_listed_shown_and_erased(sqlite_database):
    save_credit(sqlite_database, "Mara Quill", details={"job_title": "Port reporter"}, tags=("Ferries",))
    save_credit(sqlite_database, "M. Quill", tags=("Ferries",))
    (row,) = run_jsonl_command("authors")
    assert (row["aliases"], row["job_title"], row["email"], row["subjects"][0]) == (
        ["M. Quill"],
        "Port reporter",
        None,
        "Ferries",
    )
    output = run_command("author", "show", "m. quill").stdout
    assert "job_title: Port reporter" in output and "matching initials, same site" in output
    with pytest.raises(CrawlerError, match="Nothing was deleted"):
        run_command("prune", "--author", "Mara Quill", stdin_text="n\n")
    run_command("prune", "--author", "Mara Quill", "--yes")
    assert [(row["articles"], row["job_title"]) for row in run_jsonl_command("authors")] == [(2, None)]


def test_author_commands_merge_split_and_undo(sqlite_database):
    credits = (("John Smith", "a"), ("John Smith", "b"), ("Molly Penn", "a"), ("John Smith", "a"))
    urls = [save_credit(sqlite_database, *credit) for credit in credits]
    with pytest.raises(CrawlerError, match=r"1 \(a.example\), 2 \(b.example\)"):
        run_command("author", "merge", "Molly Penn", "John Smith")
    for arguments, expected in (
        (("merge", "2", "1"), "aaba"),
        (("merge", "Molly Penn", "John Smith"), "aaaa"),
        (("unmerge", "Molly Penn"), "aaba"),
        (("split", "1", "--site", "b.example"), "abca"),
        (("split", "1", "--page", urls[3]), "abcd"),
    ):
        run_command("author", *arguments)
        assert get_partition(sqlite_database, urls) == expected
    assert [row["url"] for row in run_jsonl_command("authors", "2")] == [urls[1]]
