"""Re-extraction of stored pages with the current models."""

import hashlib
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import islice

from sqlalchemy import Connection

from _byline.crawler.bulk.parallel import map_in_order
from _byline.crawler.config import Config
from _byline.crawler.policy.rights import apply_opt_outs
from _byline.crawler.store.db.database import Database
from _byline.crawler.store.learning.learner import SiteLearner
from _byline.crawler.store.pages.checkpoints import (
    StoredPage,
    clear_checkpoints,
    get_job_progress,
    iter_stored_pages,
    set_checkpoint,
)
from _byline.crawler.store.pages.filters import PageFilter
from _byline.crawler.store.pages.repository import save_reextracted_page
from _byline.crawler.store.review.capture_extraction import (
    ReextractedPage,
    reextract_capture,
)
from _byline.crawler.terminal import print_stderr, track_progress
from _byline.extract.errors import ExtractionError, ModelError
from _byline.extract.inference.models import get_default_models
from _byline.extract.options import Options
from _byline.extract.stages import Stages

# Pages per transaction. An interruption loses at most one batch.
_BATCH_SIZE = 20

# A stored page and its result: the extracted page, an error message, or None if the capture was pruned.
type _ReextractionResult = tuple[StoredPage, ReextractedPage | str | None]


def reextract_pages(database: Database, selection: PageFilter, config: Config, *, jobs: int | None = 1) -> Counter[str]:
    """Re-extract the pages in `selection` on `jobs` processes, resuming an interrupted run of the same job.

    Return the page counts for the outcomes changed, same, pruned and failed, and of the pages that site
    learning then revised.
    """
    job_name = _compute_job_name(selection, config)
    with database.begin_write() as connection:
        clear_checkpoints(connection, except_job=job_name)
        last_page_id, remaining_count = get_job_progress(connection, job_name, selection)
    if last_page_id:
        print_stderr(f"Resuming the previous run: {remaining_count:,} pages remain.")
    site_learner = SiteLearner(database, config)
    results = map_in_order(
        partial(_extract_stored_page, config),
        map(partial(_add_site_profile, site_learner), iter_stored_pages(database, selection, last_page_id)),
        jobs=jobs,
        get_size=lambda stored_page: len(stored_page.capture.body) if stored_page.capture else 0,
    )
    tracked_results = track_progress(results, "Extracting", remaining_count)
    outcome_counts: Counter[str] = Counter()
    while batch := list(islice(tracked_results, _BATCH_SIZE)):
        outcome_counts += database.run_transaction(partial(_save_batch, job_name, batch))
        for stored_page, result in batch:
            if isinstance(result, str):
                print_stderr(f"{stored_page.url}: {result}")
        site_learner.count_pages(stored_page.site for stored_page, result in batch if isinstance(result, tuple))
    site_learner.settle_sites()
    outcome_counts["revised"] = site_learner.revised_count
    database.run_transaction(clear_checkpoints)
    return +outcome_counts


def _add_site_profile(site_learner: SiteLearner, stored_page: StoredPage) -> StoredPage:
    profile, capture = site_learner.get_profile(stored_page.site), stored_page.capture
    return stored_page._replace(capture=capture and replace(capture, site_profile=profile))


def _extract_stored_page(config: Config, stored_page: StoredPage) -> Stages[_ReextractionResult]:
    capture, stored_page = stored_page.capture, stored_page._replace(capture=None)
    if capture is None:
        return stored_page, None
    options = Options(selectors=config.get_site_config(stored_page.url).selectors)
    try:
        capture = replace(capture, url=stored_page.url)
        get_page = partial(apply_opt_outs, headers=capture.headers)
        return stored_page, (yield from reextract_capture.iter_stages(capture, options, get_page))
    except ModelError:
        raise
    except ExtractionError as error:
        return stored_page, str(error)


def _save_batch(job_name: str, batch: list[_ReextractionResult], connection: Connection) -> Counter[str]:
    outcome_counts: Counter[str] = Counter()
    for stored_page, result in batch:
        if isinstance(result, tuple):
            page, profiles, site_evidence = result
            outcome_counts[
                "changed"
                if save_reextracted_page(
                    connection, stored_page.url, page, stored_page.fetched_at, profiles, site_evidence
                )
                else "same"
            ] += 1
        else:
            outcome_counts["pruned" if result is None else "failed"] += 1
    set_checkpoint(connection, job_name, batch[-1][0].id)
    return outcome_counts


def _compute_job_name(selection: PageFilter, config: Config) -> str:
    """Return a checkpoint name that hashes `selection`, the selectors in `config` and the model files."""
    selectors = {name: site.selectors for name, site in config.sites.items()}
    digest = hashlib.sha256(repr((selection, selectors)).encode())
    for directory in get_default_models().directories:
        for path in sorted(directory.iterdir()):
            if path.is_file():
                digest.update(path.read_bytes())
    return f"reextract {digest.hexdigest()}"
