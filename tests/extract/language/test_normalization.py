import pytest

from _byline.extract.language.normalization import make_name_key, split_words


@pytest.mark.parametrize("strict", [False, True])
def test_make_name_key_ignores_case_spacing_and_punctuation(strict):
    assert {make_name_key(name, strict=strict) for name in ("J.R. Smith", "JR SMITH", "J. R. Smith")} == {"jrsmith"}


@pytest.mark.parametrize("names", [("Zoë Park", "Zoe Park"), ("Nguyen The Anh", "Nguyen Anh"), ("राम", "रीमा")])
def test_make_name_key_keeps_diacritics_and_titles_only_when_strict(names):
    assert len({make_name_key(name) for name in names}) == 1
    assert len({make_name_key(name, strict=True) for name in names}) == 2


def test_split_words_splits_unspaced_scripts_into_characters():
    assert split_words("Zoë's 新闻") == ["Zoë", "s", "新", "闻"]
