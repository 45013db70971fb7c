import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from _byline.extract.summarization.keywords import WEIGHTS, extract_keywords, find_candidates
from _byline.extract.summarization.language import get_language_profile
from _byline.extract.summarization.sentences import split_sentences
from _byline.extract.summarization.summary import summarize_text
from _byline.extract.summarization.tokens import TextAnalyzer, get_analyzer, guess_language

STORY = """The harbour board will rebuild the sea wall at Tidemarsh after storms opened two gaps in it.
Work on the sea wall starts in May and will cost four million pounds, the harbour board said.
"We are very pleased," said Mr. Oakes, who runs a cafe.
The storms flooded forty homes behind the sea wall in January.
A brass band played at the meeting.
Tea was served afterwards.
A hired excavator is parked by the chapel."""


def create_analyzer(code, *domain_terms):
    return TextAnalyzer(get_language_profile(code), domain_terms)


@pytest.mark.parametrize(
    ("code", "base_form", "inflected_form"),
    [
        *(("en", *pair.split()) for pair in ("bird birds", "city cities", "movie movies", "leaf leaves", "box boxes")),
        *(("en", *pair.split()) for pair in ("valve valves", "virus viruses", "house houses", "shoe shoes")),
        ("de", "Bagger", "Baggern"),
        ("ru", "экскаватор", "экскаваторы"),
        ("pt-BR", "escavadeira", "escavadeiras"),
        ("ko", "굴착기", "굴착기는"),
    ],
)
def test_inflected_forms_have_same_term(code, base_form, inflected_form):
    assert create_analyzer(code).extract_terms(base_form) == create_analyzer(code).extract_terms(inflected_form) != []


def test_english_stemmer_keeps_derived_words_distinct():
    assert len(set(create_analyzer("en").extract_terms("universe university animal animation news new"))) == 6


def test_extract_terms_includes_domain_phrases():
    english = create_analyzer("en", "Hydraulic Pump", "bird of prey")
    assert "hydraulic pump" in english.extract_terms("Two hydraulic pumps failed.")
    assert "hydraulic pump" not in english.extract_terms("The pump is hydraulic.")
    assert english.normalize_term("bird of prey") in english.extract_terms("Birds of prey nest here.")


@pytest.mark.parametrize(
    ("term", "other"), [("CAT 320", "the cat 330"), ("vitamin A", "a vitamin"), ("Type 2 diabetes", "type 1 diabetes")]
)
def test_domain_phrase_includes_numbers_and_single_letters(term, other):
    english = create_analyzer("en", term)
    assert english.normalize_term(term) in english.extract_terms(f"On {term}, again")
    assert english.normalize_term(term) not in english.extract_terms(other)


def test_domain_term_overrides_stop_word():
    assert create_analyzer("en").extract_terms("the WHO") == []
    assert create_analyzer("en", "WHO").extract_terms("the WHO") == ["who"]


def test_chinese_domain_terms_are_unsplit_and_match_in_compounds():
    text = "液压挖掘机的斗杆油缸漏油"
    assert "斗杆油缸" not in create_analyzer("zh").extract_terms(text)
    assert "斗杆油缸" in create_analyzer("zh", "斗杆油缸").extract_terms(text)
    assert {"液压挖掘机", "挖掘机"} <= set(create_analyzer("zh", "液压挖掘机", "挖掘机").extract_terms(text))


def test_japanese_and_thai_are_split_into_bigrams():
    assert create_analyzer("ja").extract_terms("建設機械のショベル") == ["建設", "設機", "機械", "ショベル"]
    thai = create_analyzer("th", "รถขุด")
    assert thai.normalize_term("รถขุด") in thai.extract_terms("บริษัทซื้อรถขุดใหม่")


def test_analyzer_keeps_vowel_signs_and_folds_full_width_letters():
    assert create_analyzer("hi").split_words("नई सरकार") == ["नई", "सरकार"]
    assert create_analyzer("zh").extract_terms("ＣＡＴ挖掘机") == ["cat", "挖掘机"]


@pytest.mark.parametrize(
    ("text", "code"), [("Der Bagger ist nicht laut.", "de"), ("挖掘机很好用", "zh"), ("これは本です", "ja"), ("", "en")]
)
def test_guess_language_uses_script_and_stop_words(text, code):
    assert guess_language(text) == code


def test_split_sentences_handles_abbreviations_quotes_and_cjk():
    text = 'Dr. J. Moss left the U.S. Navy in 2020. "Why?" she asked. It cost 3.5m.\nHeading\n好。很好！'
    assert split_sentences(text) == [
        "Dr. J. Moss left the U.S. Navy in 2020.",
        '"Why?" she asked.',
        "It cost 3.5m.",
        "Heading",
        "好。",
        "很好！",
    ]


def test_select_keywords_omits_subphrases_of_higher_scoring_phrase():
    candidates = find_candidates("The sea wall. The harbour.", language="en")
    weights = np.array([-1.0 if name == "one_word" else 0.0 for name in WEIGHTS])
    assert candidates.select_keywords(weights) == ("sea wall", "harbour")


def test_extract_keywords_detects_chinese():
    text = "青岚机械厂的挖掘机今天下线。这台挖掘机使用电池，电池可以工作八小时。工人们很喜欢挖掘机。"
    assert {"挖掘机", "电池"} <= set(extract_keywords(text))


def test_extract_keywords_ignores_soft_hyphens():
    assert extract_keywords("Der Purzel\xadbaum \xad ist da.", language="de") == ("Purzelbaum",)


def test_summary_omits_near_duplicate_sentences():
    first = "The harbour board will rebuild the sea wall at Tidemarsh"
    assert summarize_text(f"{first} soon.\n{STORY}").count(first) == 1


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text(alphabet="ab The.!?\n\"'’-_1\xad。挖掘机のก\0é́", max_size=80) | st.text(max_size=40))
def test_keywords_and_summary_accept_arbitrary_text(text):
    assert len(extract_keywords(text)) <= 10
    assert set(summarize_text(text)) <= set(text + " ")
    assert all(get_analyzer(text, None).extract_terms(text))
