"""Extraction of the job titles, email addresses, links and biographies that a page shows for its authors."""

from collections.abc import Sequence

from _byline.extract.document import Document
from _byline.extract.page import Author, Profile
from _byline.extract.profiles.boxes import find_author_boxes, read_box
from _byline.extract.profiles.json_ld import find_people, read_person
from _byline.extract.profiles.profile_pages import extract_page_subject
from _byline.extract.profiles.values import clean_details

# A scientific paper can have thousands of authors.
_MAX_PROFILE_COUNT = 12


def extract_profiles(document: Document, authors: Sequence[Author]) -> tuple[Profile, ...]:
    """Return the profiles of those `authors` who are persons, and of the subject if `document` is a profile page."""
    profiles = [subject] if (subject := extract_page_subject(document)) else []
    authors = authors[:_MAX_PROFILE_COUNT]
    for author in authors:
        if author.kind != "person":
            continue
        values = [value for person in find_people(document, author.name) for value in read_person(person, "json_ld")]
        other_names = [other.name for other in authors if other is not author and other.kind == "person"]
        for box in find_author_boxes(document.dom, author.name, other_names):
            values += read_box(document.dom, box, author.name, "author_box")
        if details := clean_details(document, author.name, values):
            profiles.append(Profile(name=author.name, details=details))
    return tuple(profiles)
