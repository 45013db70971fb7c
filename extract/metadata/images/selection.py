"""Selection of the content images of a page."""

from _byline.extract.document import Document
from _byline.extract.features.geometry import PageGeometry
from _byline.extract.inference.ranking import score_candidates
from _byline.extract.metadata.images.candidates import find_image_candidates, get_largest_url
from _byline.extract.metadata.images.captions import find_caption
from _byline.extract.metadata.images.features import IMAGE_FEATURE_NAMES, IMAGE_RANKER, compute_image_features
from _byline.extract.metadata.images.urls import get_image_key
from _byline.extract.page import Image

# Minimum ranker score, chosen for the best F1 in cross-validation.
IMAGE_THRESHOLD = 0.45


def extract_images(document: Document, geometry: PageGeometry) -> dict[int, Image]:
    """Return the content images of `document` with their captions, keyed by node and in document order."""
    candidates = find_image_candidates(document, geometry)
    compute_image_features(candidates, document, geometry, rank_all=IMAGE_RANKER in document.adapter)
    ranked = [candidate for candidate in candidates if candidate.features]
    ranked_scores = score_candidates(document, IMAGE_RANKER, ranked, IMAGE_FEATURE_NAMES)
    scores = {candidate.node: score for candidate, score in zip(ranked, ranked_scores, strict=True)}
    images: dict[str, tuple[int, Image]] = {}
    for candidate in candidates:
        if scores.get(candidate.node, 1) >= IMAGE_THRESHOLD:
            url = get_largest_url(document, candidate)
            # An image may be repeated in a lightbox or for another screen size.
            if url and (image_key := get_image_key(url)) not in images:
                images[image_key] = (
                    candidate.node,
                    Image(url=url, caption=find_caption(geometry, candidate.node, candidate.container)),
                )
    return dict(images.values())
