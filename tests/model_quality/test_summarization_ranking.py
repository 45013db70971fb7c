"""Keyword and summary rankings that depend on the fitted weights in extract/summarization/."""

from _byline.extract.summarization.keywords import extract_keywords
from _byline.extract.summarization.sentences import split_sentences
from _byline.extract.summarization.summary import summarize_text
from tests.extract.summarization.test_summarization import STORY


def test_extract_keywords_returns_top_phrases_without_subphrases():
    phrases = extract_keywords(STORY, "Sea wall to be rebuilt", "en")
    assert set(phrases[:2]) == {"sea wall", "harbour board"}
    assert len(phrases) == 10
    assert not {"sea", "wall", "said"} & set(phrases)


def test_summary_has_central_sentences_in_document_order():
    sentences = split_sentences(STORY)
    indexes = [sentences.index(sentence) for sentence in split_sentences(summarize_text(STORY))]
    assert indexes[0] == 0
    assert indexes == sorted(indexes)
    assert len(indexes) <= 3
    assert not {2, 5} & set(indexes)


def test_summary_prefers_sentences_with_topic_terms():
    assert "excavator" not in summarize_text(STORY)
    assert "A hired excavator is parked by the chapel." in summarize_text(
        STORY, topic_terms={"excavators": 3, "crane": 1}
    )
