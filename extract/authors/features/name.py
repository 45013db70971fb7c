"""Features of a candidate's name and of its declarations."""

from _byline.extract.authors import keywords
from _byline.extract.authors.candidates import AuthorCandidate
from _byline.extract.authors.features.page import PageContext
from _byline.extract.authors.features.position import PROFILE_LINK
from _byline.extract.authors.keywords import is_unspaced
from _byline.extract.authors.names import has_job_title, is_account_name, is_agency, is_organization
from _byline.extract.authors.ner import load_encoder
from _byline.extract.inference.ranking import FeatureRow

# Meta tags that are repeated once per author. Other tags are also repeated for the site or its agency.
_PER_AUTHOR_META_TAGS = frozenset(("meta:citation_author", "meta:dc.creator", "meta:parsely-author"))


def get_name_features(page: PageContext, candidate: AuthorCandidate) -> FeatureRow:
    """Return the NAME_FEATURES of `candidate`."""
    name, key, mentions = candidate.name, candidate.key, candidate.mentions
    predictions = [
        (
            mention.is_tagged,
            mention.author_probability,
            mention.boundary_probability,
            mention.organization_probability,
            mention.other_role_probability,
        )
        for mention in mentions
    ]
    tagged, author, boundary, organization, other = zip(*predictions, strict=True)
    lowercase_words = name.lower().split(" ")
    is_common_word = load_encoder(page.document.models).is_common_word
    is_caseless = name.lower() == name.upper()
    return {
        "words": len(lowercase_words),
        "chars": len(name) * (3 if is_unspaced(name) else 1),
        "lower_case": name.islower(),
        "title_case": name.istitle() or is_caseless,
        "upper_case": name.isupper(),
        "caseless": is_caseless,
        "given_name_ratio": len(page.given_names.intersection(lowercase_words)) / len(lowercase_words),
        "common_word_ratio": sum(map(is_common_word, lowercase_words)) / len(lowercase_words),
        "account": is_account_name(name),
        "newsroom_word": key in keywords.NEWSROOM_WORDS.words,
        "text_occurrences": page.text.count(name),
        "given_name": lowercase_words[0] in page.given_names,
        "agency": is_agency(name),
        "organization_words": is_organization(name),
        "job_words": has_job_title(name),
        "is_publisher": key in page.publisher_keys or key == page.host_key,
        "like_publisher": any(key in publisher or publisher in key for publisher in page.publisher_keys),
        "in_title": name in page.title,
        "in_title_tag": name in page.document.structured_data.title,
        "tagged": sum(tagged) / len(mentions),
        "ner_author": max(author),
        "ner_least": min(author),
        "ner_whole": max(boundary),
        "ner_organization": sum(organization) / len(mentions),
        "ner_other": max(other),
    }


def get_source_features(candidate: AuthorCandidate) -> FeatureRow:
    """Return the SOURCE_FEATURES of `candidate`."""
    origins, author_types, work_types, urls, length_ratio, starts_credit = set(), "", "", "", 0.0, False
    for mention in candidate.declared:
        if credit := mention.credit:
            # The corpus has no feeds. Treat a feed author as JSON-LD, which a CMS fills from the same field.
            origins.add("json_ld" if credit.origin == "feed" else credit.origin)
            author_types += credit.author_type
            work_types += credit.work_type
            urls += (credit.url or "")[:200]
            length_ratio = max(length_ratio, len(mention.name) / len(credit.text))
            starts_credit = starts_credit or mention.first_word == 0
    return {
        "in_json_ld": "json_ld" in origins,
        "in_json_ld_other": "json_ld_other" in origins,
        "in_meta": "meta" in origins,
        "in_meta_other": "meta_other" in origins,
        "in_twitter": "twitter" in origins,
        "declarations": len(origins),
        "typed_person": "person" in author_types.lower(),
        "typed_organization": "Organization" in author_types,
        "of_news": "News" in work_types,
        "declared_profile": bool(urls and PROFILE_LINK.search(urls)),
        "share_of_credit": length_ratio,
        "opens_credit": starts_credit,
        "visible_mentions": len(candidate.visible),
        "in_per_author_meta": not _PER_AUTHOR_META_TAGS.isdisjoint(candidate.groups),
        "only_other_role": {mention.role for mention in candidate.visible} == {"other"},
    }
