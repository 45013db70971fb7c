import pytest

from tests.extract.sample_article import BODY, PARAGRAPHS, build_html, extract_with_main_scores


def extract_text(body, selected, **options):
    scores = dict.fromkeys(PARAGRAPHS, 1) | selected
    return extract_with_main_scores(build_html(body), scores, **options).page.text


@pytest.mark.parametrize("favor", ["balanced", "precision"])
def test_partly_selected_table_keeps_every_cell(favor):
    table = "<table><tr><th>Year<th>Loans<tr><td>2004<td>19<tr><td>2005<td>23</table>"
    text = extract_text(BODY + table, dict.fromkeys(["Loans", "19", "23"], 1), favor=favor)
    assert text.endswith("Year\tLoans\n2004\t19\n2005\t23")


def test_layout_table_is_not_completed():
    html = f"<table><tr><td>Weather<td>{BODY}<td>Our shop</table>"
    assert extract_text(html, {}) == "\n\n".join(PARAGRAPHS)


def test_mostly_selected_list_keeps_every_item():
    items = "".join(f"<li><a href='/{name}'>{name}</a></li>" for name in ("Mill", "Hall", "Pier"))
    assert extract_text(f"{BODY}<ul>{items}</ul>", {"Mill": 1, "Hall": 1}).endswith("- Mill\n- Hall\n- Pier")
