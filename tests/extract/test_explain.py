import json

from _byline.extract.explain import apply_block_labels, build_labeled_feature_table, explain_fields, get_labeled_blocks
from tests.extract.fixed_scores import extract_with_fixed_scores
from tests.extract.sample_article import PARAGRAPHS, URL, build_html, extract_with_main_scores


def test_apply_block_labels_changes_text():
    extraction = extract_with_main_scores(build_html(), dict.fromkeys(PARAGRAPHS, 1))
    blocks = {block.text: block for block in get_labeled_blocks(extraction)}
    assert [blocks[text].label for text in ("Home Local", "By Mara Quill", PARAGRAPHS[0])] == [
        "boilerplate",
        "byline",
        "main",
    ]
    result = apply_block_labels(extraction, {blocks[PARAGRAPHS[2]].xpath: "boilerplate"})
    assert (result.text, result.text_source) == ("\n\n".join(PARAGRAPHS[:2]), "correction")


def test_feature_table_sums_counts_over_ancestors():
    names, rows = build_labeled_feature_table(extract_with_fixed_scores(build_html(), URL))
    table = {row[names.index("text")]: dict(zip(names, row, strict=True)) for row in rows}
    byline, first = table["By Mara Quill"], table[PARAGRAPHS[0]]
    assert [byline[name] for name in ("words", "by_words", "given_names", "author_links", "class_author")] == [
        3,
        *[1] * 4,
    ]
    assert (byline["tags"], byline["class_tokens"]) == ("p a", "byline")
    assert first["parent_words"] == sum(table[text]["words"] for text in PARAGRAPHS)
    assert first["root_words"] == sum(row["words"] for row in table.values())
    assert (first["previous_words"], first["grandparent_class_author"], first["siblings"]) == (3, 1, 2)


def test_explain_fields_marks_no_candidate_when_selector_overrides():
    selectors = {"authors": "footer", "title": "nav a"}
    explanation = explain_fields(extract_with_main_scores(build_html(), {}, selectors=selectors))
    assert [row["chosen"] for row in (explanation["authors"][0], explanation["title"][0])] == [False, False]
    assert explanation["selectors"] == selectors


def test_apply_block_labels_adds_block_to_embedded_text():
    article = {"@type": "NewsArticle", "articleBody": "\n\n".join(PARAGRAPHS)}
    html = f'<script type="application/ld+json">{json.dumps(article)}</script><h1>Title</h1><p>A correction</p>'
    extraction = extract_with_fixed_scores(html, main={})
    assert extraction.page.text_source == "json_ld"
    page = apply_block_labels(extraction, {get_labeled_blocks(extraction)[-1].xpath: "main"})
    assert page.text == "\n\n".join([*PARAGRAPHS, "A correction"])
