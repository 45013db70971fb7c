from tests.extract.fixed_scores import extract_with_fixed_scores
from tests.extract.sample_article import BODY, build_html


def test_get_links_returns_text_rel_and_context():
    links = extract_with_fixed_scores(
        build_html(f"{BODY}<p>See <a href='plan'>the plan</a>, which the council published.</p>{BODY}")
    ).get_links()
    assert [(link.href, link.text, link.rel, link.in_content) for link in links] == [
        ("/", "Home", "", False),
        ("/local", "Local", "nofollow", False),
        ("/author/mq", "Mara Quill", "", False),
        ("plan", "the plan", "", True),
    ]
    assert links[-1].context == "See the plan, which the council published."
