"""The usual subjects of an author, computed from their recent articles."""

from collections import Counter

from sqlalchemy import Connection, bindparam, func, select

from _byline.crawler.store.tables.authors import page_authors
from _byline.crawler.store.tables.pages import pages

# Sections and tags come from this many of the newest articles, and keywords, which cost more, from fewer.
_TAG_ARTICLE_COUNT, _KEYWORD_ARTICLE_COUNT = 50, 8
_MAX_SUBJECT_COUNT = 12
# Characters. Most keywords occur in the first paragraphs.
_EXCERPT_LENGTH = 800

_SELECT_RECENT_PAGES = (
    select(
        *pages.c["title", "language", "section", "tags"], func.substr(pages.c.text, 1, _EXCERPT_LENGTH).label("text")
    )
    .add_columns(page_authors.c.article_id)
    .join_from(page_authors, pages)
    .where(page_authors.c.author_id == bindparam("author_id"))
    .order_by(page_authors.c.dated.desc())
    .limit(_TAG_ARTICLE_COUNT)
)


def compute_subjects(connection: Connection, author_id: int, author_name: str) -> list[str]:
    """Return the most frequent sections, tags and keywords of `author_id`, except substrings of `author_name`.

    Ties are broken by position in each article's list.
    """
    from _byline.extract.summarization.keywords import extract_keywords

    articles = {page.article_id: page for page in connection.execute(_SELECT_RECENT_PAGES, {"author_id": author_id})}
    weights: Counter[str] = Counter()
    display_names: dict[str, str] = {}
    for index, page in enumerate(articles.values()):
        page_keywords = extract_keywords(page.text, page.title, page.language) if index < _KEYWORD_ARTICLE_COUNT else ()
        subjects = {subject.casefold(): subject for subject in (page.section, *page.tags, *page_keywords) if subject}
        display_names = subjects | display_names
        # One occurrence weighs 100 times as much as one position in the article's list.
        weights.update({key: max(100 - position, 1) for position, key in enumerate(subjects)})
    ranked_subjects = [display_names[key] for key, _ in weights.most_common() if key not in author_name.casefold()]
    return ranked_subjects[:_MAX_SUBJECT_COUNT]
