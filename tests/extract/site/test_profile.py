import random

import pytest

from _byline.extract.pipeline import extract_page
from _byline.extract.site.features import FEATURE_NAMES, build_site_features
from _byline.extract.site.observation import deserialize_observation, hash_text, observe_page, serialize_observation
from _byline.extract.site.profile import build_profile, deserialize_profile, get_url_pattern, serialize_profile
from tests.mockserver import make_article, make_paragraphs

NOTICE = "Anyone may copy this article for any purpose, provided that the copy names its author and its source."


def observe_article(number, path=None, author="Ada Moss"):
    html = make_article(f"Story {number} of the day", author, text=[*make_paragraphs(number), NOTICE])
    return observe_page(extract_page(html, f"https://example.org{path or f'/news/story-{number}'}"))


def get_feature(page, profile, field, name):
    return [row[FEATURE_NAMES[field].index(name)] for row in build_site_features(page, profile).rows[field]]


@pytest.mark.parametrize(
    ("paths", "other_path"),
    [
        (("/2026/01/a-story", "/2027/11/another.html"), "/2026/01/02"),
        (("/tag/rust", "/tag/go"), "/posts/rust"),
        (("?p=12", "?p=7"), "?cat=7"),
        (("/about", "/a-story"), ""),
    ],
)
def test_url_pattern_groups_paths_of_one_shape(paths, other_path):
    assert get_url_pattern(paths[0]) == get_url_pattern(paths[1]) != get_url_pattern(other_path)


def test_profile_does_not_depend_on_page_order_or_serialization():
    pages = [observe_article(number) for number in range(6)]
    profile = build_profile((page, None) for page in pages)
    random.Random(0).shuffle(pages)
    restored_pages = [deserialize_observation(serialize_observation(page)) for page in pages]
    assert deserialize_profile(serialize_profile(build_profile((page, None) for page in restored_pages))) == profile


def test_article_with_several_urls_is_counted_once():
    pages = [observe_article(0, f"/copy-{index}") for index in range(5)] + [observe_article(1)]
    assert build_profile((page, None) for page in pages).text_counts == {hash_text(NOTICE): 2}


def test_page_is_not_evidence_for_itself():
    page, *others = (observe_article(number, author=f"Ada {name}") for number, name in enumerate(("Moss", "Lund") * 3))
    for members in (others, [page, *others]):
        profile = build_profile((member, None) for member in members)
        assert get_feature(page, profile, "kind", "pattern_pages") == [5]
        assert get_feature(page, profile, "authors", "value_share")[0] == 2 / 5
        assert max(get_feature(page, profile, "text", "text_pages")) == 5


def test_observation_size_does_not_grow_with_the_page():
    html = make_article("A very long story", text=[f"{text} {n}" for n, text in enumerate(make_paragraphs(0) * 400)])
    assert len(serialize_observation(observe_page(extract_page(html, "https://example.org/long")))) < 8000
