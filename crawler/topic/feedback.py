"""Relevance feedback: marking a stored page as on topic or off topic."""

from sqlalchemy import Connection

from _byline.crawler.store.frontier.queue import update_priorities
from _byline.crawler.store.pages.lookup import find_page
from _byline.crawler.store.topics import pages as topic_pages
from _byline.crawler.store.topics.definition import increment_revision
from _byline.crawler.topic.definition import TopicError
from _byline.crawler.topic.link_ranker import LinkRanker
from _byline.crawler.topic.state import TopicState, require_topic

# Far more links than a crawl fetches between training runs. Reranking them takes about one second.
_MAX_LINKS_TO_RERANK = 30_000


def mark_page(connection: Connection, url: str, is_relevant: bool | None) -> None:
    """Store `is_relevant` as the mark of the page at `url`, retrain the models and rerank the frontier.

    None removes the mark.
    """
    state = TopicState(require_topic(connection))
    page_id = find_page(connection, url)
    page = None if page_id is None else topic_pages.load_page_text(connection, page_id)
    if page is None:
        raise TopicError(f"No page is stored for {url}. Only a page that has been fetched can be marked.")
    # `url` may be a former URL of the page.
    url = page.url
    document = state.model.vectorizer.vectorize_document(page.title, page.text, page.language)
    topic_pages.replace_pages(connection, [state.build_page_row(url, document)])
    topic_pages.set_mark(connection, url, is_relevant)
    increment_revision(connection)
    state.train_category_classifiers(connection)
    training_result = state.train_model(connection)
    training_result.save_changes(connection)
    # Relabel the training pages now. The other pages are relabeled at the end of the next crawl.
    [label] = state.label_documents([document], [is_relevant])
    topic_pages.update_labels(connection, training_result.labels | {url: label})
    queued_links = topic_pages.list_top_waiting_links(connection, _MAX_LINKS_TO_RERANK)
    update_priorities(connection, LinkRanker(state.model).rerank_links(queued_links))
