"""Names and order of the author ranker's input columns."""

# The value of a score difference when there is no such competitor. It is lower than any real difference.
NO_COMPETITOR = -9

PAGE_FEATURES = (
    "page_article", "page_forum", "page_best_block", "page_best_date", "page_blocks", "page_is_news", "page_is_blog",
    "page_is_dated", "page_english", "page_unspaced",
)  # fmt: skip
NAME_FEATURES = (
    "words", "chars", "lower_case", "title_case", "given_name", "agency", "organization_words", "job_words",
    "is_publisher", "like_publisher", "in_title", "in_title_tag", "tagged", "ner_author", "ner_least", "ner_whole",
    "ner_organization", "ner_other", "upper_case", "caseless", "given_name_ratio", "account", "newsroom_word",
    "text_occurrences", "common_word_ratio",
)  # fmt: skip
SOURCE_FEATURES = (
    "in_json_ld", "in_json_ld_other", "in_meta", "in_meta_other", "in_twitter", "declarations", "typed_person",
    "typed_organization", "of_news", "declared_profile", "share_of_credit", "opens_credit", "visible_mentions",
    "in_per_author_meta", "only_other_role",
)  # fmt: skip
POSITION_FEATURES = (
    "block_author", "block_byline", "block_main", "block_comment", "block_title", "block_date", "from_title",
    "from_text_start", "from_text_end", "block_chars", "offset", "rest", "whole_element", "is_link", "profile_link",
    "cued", "opens_line", "other_role", "in_prose", "joint", "under_link", "in_teaser", "in_headline", "in_comments",
    "in_brackets", "date_nearby", "depth", "line_author", "line_wholeness", "line_other",
    "within_author", "within_byline", "within_name", "within_meta", "within_comment", "within_teaser",
    "within_other_role", "within_caption", "within_aside", "within_quote", "within_topic", "within_source",
    "within_location", "source_label", "bracketed", "after_sentence", "after_agency", "cites_work", "in_subheading",
    "before_agency", "in_later_teaser",
)  # fmt: skip
COMPARISON_FEATURES = (
    "strength", "cued_strength", "lead", "lead_over_apart", "group_lead", "lead_seen", "lead_cued", "best_seen",
    "best_stated", "best_person", "best_agreed", "beside", "beside_strength", "beside_stated", "longer_lead",
    "shorter_lead", "longer_fit", "shorter_fit", "repeats", "repeat_spacing", "best_agency",
)  # fmt: skip

# The column order. It must equal the names stored in the model file, so any change requires retraining.
AUTHOR_FEATURE_NAMES = (*PAGE_FEATURES, *NAME_FEATURES, *SOURCE_FEATURES, *POSITION_FEATURES, *COMPARISON_FEATURES)
