"""Training targets for the title, date and image candidates of a labeled page."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from _byline.extract.document import Document
from _byline.extract.inference.ranking import RankerCandidate
from _byline.extract.language.normalization import make_name_key
from _byline.extract.metadata.dates.features import DATE_RANKER
from _byline.extract.metadata.extractor import MetadataExtractor
from _byline.extract.metadata.images.candidates import find_image_candidates, get_largest_url
from _byline.extract.metadata.images.features import IMAGE_RANKER, compute_image_features
from _byline.extract.metadata.titles.features import TITLE_RANKER

type LabeledMetadataCandidates = dict[str, tuple[Sequence[RankerCandidate], list[bool]]]


def label_metadata_candidates(document: Document, labels: dict[str, Any]) -> LabeledMetadataCandidates:
    """Return the candidates and their boolean targets by ranker name, for each field in `labels`."""
    extractor = MetadataExtractor(document)
    labeled: LabeledMetadataCandidates = {}
    if "title" in labels:
        key = make_name_key(labels["title"])
        titles = extractor.build_title_candidates()
        labeled[TITLE_RANKER] = titles, [make_name_key(title.text) == key for title in titles]
    if "published" in labels:
        days = extractor.build_date_candidates(extractor.find_date_mentions())
        labeled[DATE_RANKER] = days, [candidate.day.isoformat() == labels["published"][:10] for candidate in days]
    if "images" in labels:
        paths = {_get_url_path(url) for size_urls in labels["images"] for url in size_urls}
        images = find_image_candidates(document, extractor.geometry)
        compute_image_features(images, document, extractor.geometry)
        labeled[IMAGE_RANKER] = (
            images,
            [_get_url_path(get_largest_url(document, image) or "") in paths for image in images],
        )
    return labeled


def _get_url_path(url: str) -> str:
    return urlsplit(url).path
