"""The keyword tables that are matched against class names, one for each model that uses them.

The keys and their order determine model inputs, so changing a table requires retraining its models. For that reason
the tables are separate, although they overlap.
"""

from functools import cache

from _byline.extract.features.tokens import KeyTable
from _byline.extract.html.tags import BOLD_FONT, HIDDEN, LARGE_FONT, SMALL_FONT

# For the block classifier and the page kind models. The prefix "x" denotes a tag name.
_BLOCK_CLASS_KEYWORDS = {
    "class_content": "article content entry post story body text main prose inhalt contenu tresc txt xarticle xmain",
    "class_author": "author byline autor auteur autore writer vcard creator signature contributor bio",
    "class_date": "date time published updated datum fecha timestamp dateline pubdate",
    "class_title": "title headline heading titel titre titulo hed",
    "class_comment": "comment kommentar comentario komentarz comm cmt reply disqus respond discussion",
    "class_navigation": "nav navbar navigation menu breadcrumb crumb pagination pager masthead topbar tags xnav",
    "class_footer": "footer foot bottom colophon contentinfo xfooter",
    "class_aside": """sidebar side aside widget related recommend teaser popular trending rail more promo outbrain
        xaside""",
    "class_share": "share sharing social sharedaddy follow addthis",
    "class_embed": "embed embedded oembed tweet xblockquote",
    "class_offer": "ad ads advert banner sponsor newsletter subscribe signup paywall cta xform",
    "class_dialog": "cookie cookies consent gdpr cmp onetrust modal popup overlay dialog alertdialog xdialog",
    "class_caption": "caption credit figure photo image gallery copyright xfigure xfigcaption",
    "hidden": f"{HIDDEN} hidden hide sr visually",
    "small_font": f"{SMALL_FONT} small",
    "large_font": f"{LARGE_FONT} large big",
    "bold_font": f"{BOLD_FONT} bold",
}
BLOCK_CLASS_GROUPS = tuple(_BLOCK_CLASS_KEYWORDS)

# For the title, date and image rankers. The prefix "<" denotes a tag name.
METADATA_CLASS_KEYWORDS = {
    "date": "date datum time timestamp datetime dateline fecha data <time day",
    "published": "published publish pubdate pub publication posted created postdate publishdate pubtime datepublished",
    "modified": "modified updated update edited lastmod revised aktualisiert datemodified",
    "byline": "byline meta author info metadata source postmeta details",
    "title": "title headline heading titel hed tit",
    "article": "<article article post entry story hentry single blog news",
    "header": "<header header head",
    "masthead": "masthead topbar today clock branding site banner weather",
    "navigation": "<nav nav navbar navigation menu breadcrumb breadcrumbs pagination",
    "footer": "<footer footer foot copyright colophon contentinfo",
    "aside": "<aside aside sidebar widget rail complementary",
    "related": "related recommended recommend recommendations teaser popular trending more latest recent card next "
    "prev previous outbrain taboola recirc archive archives similar",
    "comment": "comment comments kommentar reply replies review reviews",
    "list": "<li <tr",
    "link": "<a",
    "hidden": f"{HIDDEN} hidden hide sr visually modal popup dialog",
    "figure": "<figure figure",
    "picture": "<picture",
    "caption": "<figcaption caption credit cutline bildunterschrift bildtext legende leyenda didascalia legenda",
    "media": "image img photo media picture foto bild",
    "lead": "lead hero featured cover top primary opener aufmacher",
    "gallery": "gallery slide slider carousel swiper slideshow",
    "video": "video player youtube embed podcast audio",
    "thumbnail": "thumb thumbnail small mini",
    "logo": "logo logos brand icon icons emoji smiley badge sprite button <button btn flag",
    "person": "avatar gravatar author authors autor profile headshot bio byline contributor",
    "advert": "ad ads advert advertisement advertising sponsor sponsored promo newsletter subscribe subscription cta "
    "affiliate werbung anzeige paywall",
    "share": "share sharing social follow",
    "noscript": "<noscript",
}

# For the author ranker: regular expressions that are searched for in each lowercase class name and tag name.
AUTHOR_CLASS_PATTERNS = {
    "author": r"author|autor|auteur|writer|creator|contributor|journalist|reporter|redakteur|signature|firma|yazar",
    "byline": r"by-?_?line|(?:posted|write)-?_?by|written|^by$|vcard|^fn$",
    "name": r"name",
    "source": r"source|agenc|kaynak|quelle|fuente",
    "location": r"location|city|place|dateline",
    "meta": r"meta|info|detail|date|submitted",
    "comment": r"comment(?!at|ary)|kommentar|reply|^respond|disqus",
    "teaser": r"related|recommend|teaser|card|popular|trending|more|recent|latest|promo|next|prev|similar",
    "other_role": r"photographer|(?:photo|image)[-_]*credit|reviewer|reviewed|fact-?_?check|edited|translator|^editor$",
    "caption": r"caption|credit|photo|figure|copyright",
    "aside": r"sidebar|aside|widget|footer|^nav|menu",
    "quote": r"quote|testimonial|^cite$",
    "topic": r"categor|^tags?$|^cat-links$|rubri[kq]|kicker",
}


@cache
def get_block_class_table() -> KeyTable:
    """Return the table from a class name token to its 1-based index in BLOCK_CLASS_GROUPS."""
    return KeyTable.from_groups(list(_BLOCK_CLASS_KEYWORDS.values()))
