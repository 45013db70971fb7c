"""Generation of comment threads, teaser lists and other page sections from random templates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from random import Random

from faker import Faker

from _byline.extract.training.augmentation.notices import BUTTON_LABELS, NOTICES, RELATED_LINK_LABELS

_GENERIC_CLASSES = "item row box entry post block msg text body inner info user left cell line txt cont list".split()
_THREAD_CLASSES = "comments comment-list commentlist discussion responses replies feedback opinions forum talk".split()
_COMMENT_CLASSES = "comment comment-item comment-body reply response message post review cmt opinion".split()
_THREAD_TITLES = "Comments|{n} comments|{n} Responses|Kommentare|Commentaires|Комментарии|Komentarze|网友评论".split(
    "|"
)
_TEASER_TITLES = "Related|More news|Latest|Mehr zum Thema|Новости по теме|Zobacz także|相关新闻|関連記事".split("|")
_MOST_READ_TITLES = (
    "Most read|Popular|Trending now|Similar threads|Meistgelesen|Les plus lus|Lo más leído|Mais lidas|I più letti"
    "|Meest gelezen|Mest läst|Najczęściej czytane|Самое читаемое|Çok okunanlar|الأكثر قراءة|ताज़ा ख़बरें|热门文章"
    "|アクセスランキング|많이 본 뉴스"
).split("|")
_BYLINE_TEMPLATES = (
    "{}|{}|{}|{}|{}|By {}|By {}|by {}|— {}|Written by {}|Text: {}|Von {}|Autorin: {}|Autor: {}|Par {}|Por {}|Di {}"
    "|Door {}|Av {}|Текст: {}|Автор: {}|作者：{}|{} 기자|بقلم: {}"
).split("|")
_NON_AUTHOR_TEMPLATES = (
    "Photo: {}|Foto: {}|Editor: {}|Edited by {}|Фото: {}|Редактор: {}|责任编辑：{}|사진={}|تصوير: {}".split("|")
)
_COMMENT_HEADER_TEMPLATES = (
    "{name} says:|{name} said...|{name} {date}|Posted by: {name} / {date}|by {name} on {date}|{n}. {name} - {date}"
    "|{date} {name}|{name}, {date}|{name}|{name}|{name}|{name}:"
    "|Posted by: {name} at {date}|written by {name}, {date}"
    "|{name} ({date})|{name} wrote:|#{n} {name} {date}|posted on {date} by {name}"
).split("|")
_EXCERPT_TEMPLATES = (
    "{name} on {link}",
    "{link} {excerpt}...",
    "{name}: {excerpt}... {link}",
    "{link}<br>{excerpt}...<br>by {name}",
)
_EXCERPT_TITLES = "Recent Comments|Latest comments|Neueste Kommentare|Последние комментарии|最新评论".split("|")
_DATE_FORMATS = (
    "%B %d, %Y at %I:%M %p|%d.%m.%Y %H:%M|%Y-%m-%d %H:%M:%S|%m/%d/%y|%d hours ago|%b %d, %Y|%H:%M, %d.%m|%m-%d".split(
        "|"
    )
)
# Fixed, so that a seed produces the same dates on every run.
_MAX_TIMESTAMP = 1_700_000_000
_COMMENT_ACTIONS = "Reply|Quote|Like|Report|Permalink|Log in to reply|Antworten|Ответить|Odpowiedz|回复".split("|")


@dataclass(frozen=True, slots=True)
class SourceArticle:
    """The text of a page, for reuse in generated sections."""

    title: str
    paragraphs: list[str]


class SectionGenerator:
    """Generates the HTML sections of one synthetic page."""

    def __init__(self, random: Random, faker: Faker) -> None:
        self.random, self.faker = random, faker
        self.has_semantic_classes = random.random() < 0.6

    def generate_thread(self, texts: list[str]) -> tuple[str, str]:
        """Return the HTML and the label text of a comment thread built from `texts`."""
        random = self.random
        header_template, date_format, action = map(
            random.choice, (_COMMENT_HEADER_TEMPLATES, _DATE_FORMATS, _COMMENT_ACTIONS)
        )
        outer_tag, inner_tag = random.choice(
            (("ol", "li"), ("ul", "li"), ("div", "div"), ("div", "div"), ("table", "tr"))
        )
        wrap_cell = self._create_wrapper(["td" if inner_tag == "tr" else "div"], _GENERIC_CLASSES)
        wrap_item = self._create_wrapper([inner_tag], _COMMENT_CLASSES)
        wrap_header = self._create_wrapper(
            ["div", "p", "dt", "h4", "div", "span", "span"], ["comment-author", "meta", "author", "byline", "posted"]
        )
        wrap_body = self._create_wrapper(["div"], ["comment-content", "comment-text", "content", "text", "body"])
        wrap_body = wrap_body if random.random() < 0.6 else str
        name_tag, line_tag = random.choice(("a", "b", "cite", "span", "strong")), random.choice(("p", "p", "br"))
        # Old blogs render comments as consecutive plain paragraphs, each followed by an author line.
        is_flat = inner_tag == "div" and random.random() < 0.45
        is_header_below, has_action = (
            random.random() < (0.6 if is_flat else 0.25),
            random.random() < (0.15 if is_flat else 0.5),
        )
        wrap_body = str if is_flat and random.random() < 0.7 else wrap_body
        is_undated = random.random() < 0.5
        comment_count = int(2 ** random.uniform(0, 7 if random.random() < 0.2 else 5.6))
        has_subjects, reply_probability = random.random() < 0.15, random.choice((0, 0, 0.5)) * (inner_tag != "tr")
        items: list[str] = []
        label_lines = []
        for number in range(1, comment_count + 1):
            name = self.faker.name() if random.random() < 0.6 else self.faker.user_name()
            date = self.generate_date(date_format)
            lines = [self._truncate_comment(random.choice(texts)) for _ in range(random.choice((1, 1, 1, 2, 3, 5)))]
            header_html = header_template.format(
                name=f"<{name_tag}>{escape(name)}</{name_tag}>", date=f"<a>{date}</a>", n=number
            )
            date_html = "" if "{date}" in header_template or is_undated else f"<div><small>{date}</small></div>"
            text = "".join(f"<p>{escape(line)}</p>" if line_tag == "p" else f"{escape(line)}<br>" for line in lines)
            parts = [wrap_header(header_html) + date_html, wrap_body(text)][:: -1 if is_header_below else 1]
            html = "".join(parts) + f'<div><a href="#">{action}</a></div>' * has_action
            if has_subjects:
                lines.insert(0, f"Re: {' '.join(lines[0].split()[:4])}")
                html = f'<h4><a href="/{number}">{escape(lines[0])}</a></h4>{html}'
            if items and not is_flat and random.random() < reply_probability:
                items.append(wrap_item(f"{wrap_cell(html)}<{outer_tag}>{items.pop()}</{outer_tag}>"))
            else:
                items.append(html if is_flat else wrap_item(wrap_cell(html)))
            header_lines = [header_template.format(name=name, date=date, n=number), *[date] * bool(date_html)]
            label_lines += [*lines, *header_lines] if is_header_below else [*header_lines, *lines]
        title = f"<h3>{random.choice(_THREAD_TITLES).format(n=comment_count)}</h3>" * (random.random() < 0.8)
        form = "<form><p>Name</p><input><p>E-mail</p><input><textarea></textarea></form>" * (random.random() < 0.5)
        wrap_section = self._create_wrapper(["div"], _THREAD_CLASSES)
        entries = "".join(items) if is_flat else self._create_wrapper([outer_tag], _THREAD_CLASSES)("".join(items))
        return wrap_section(title + entries + form), "\n".join(label_lines)

    def generate_recent_comments(self, source_articles: Sequence[SourceArticle]) -> str:
        """Return the HTML of a sidebar with excerpts of comments on `source_articles`."""
        random = self.random
        wrap_item = self._create_wrapper(["li", "div", "p"], ["recentcomments", "recent-comment", "item"])
        template = random.choice(_EXCERPT_TEMPLATES)
        items = (
            template.format(
                name=self.faker.user_name(),
                link=f'<a href="/{index}#c">{escape(source_article.title)}</a>',
                excerpt=excerpt,
            )
            for index, source_article in enumerate(source_articles)
            for excerpt in [escape(random.choice(source_article.paragraphs)[: random.randint(40, 160)])]
        )
        wrap_section = self._create_wrapper(
            ["div", "aside"], ["recent-comments", "widget", "latest-comments", "sidebar"]
        )
        return wrap_section(f"<h3>{random.choice(_EXCERPT_TITLES)}</h3>{''.join(map(wrap_item, items))}")

    def generate_teasers(self, source_articles: Sequence[SourceArticle], *, has_heading: bool) -> tuple[str, str]:
        """Return the HTML and the label text of teasers for `source_articles`. Dates and excerpts are optional."""
        random = self.random
        outer_tag, inner_tag = random.choice(
            (("ul", "li"), ("div", "div"), ("div", "article"), ("div", "p"), ("tr", "td"))
        )
        wrap_item = self._create_wrapper([inner_tag], ["teaser", "news", "story", "card", "item"])
        wrap_headline = self._create_wrapper(
            ["h3", "span", "h2", "b", "span"] if inner_tag != "p" else ["span"], ["title"]
        )
        wrap_details = self._create_wrapper(
            ["span", "div", "small"] if inner_tag != "p" else ["span"], ["meta", "date", "byline"]
        )
        wrap_excerpt = self._create_wrapper(["p", "div"], ["text", "lead", "excerpt"])
        date_format, has_byline = random.choice([*_DATE_FORMATS, *[""] * 6]), random.random() < 0.25
        excerpt_length = random.choice((0, 100, 200, 400) if has_heading else (0, 0, 0, 100, 200, 400)) * (
            inner_tag != "p"
        )
        title_words = random.choice((2, 4, 8, 30, 30))
        items, label_lines = [], []
        for number, source_article in enumerate(source_articles):
            title = " ".join(source_article.title.split()[:title_words])
            detail = f"{f'By {self.faker.name()}' * has_byline} {self.generate_date(date_format)}".strip()
            excerpt = source_article.paragraphs[0][:excerpt_length] + "..." * (0 < excerpt_length < 400)
            link = wrap_headline(f'<a href="/{number}">{escape(title)}</a>')
            details_html = wrap_details(escape(detail)) * bool(detail)
            excerpt_html = wrap_excerpt(escape(excerpt)) * bool(excerpt)
            items.append(wrap_item(f"{link} {details_html}{excerpt_html}"))
            label_lines += [title, detail, excerpt]
        heading = f"<h3>{random.choice(_TEASER_TITLES)}</h3>" * (has_heading and random.random() < 0.6)
        wrap_section = self._create_wrapper(
            ["div"], ["related", "more", "latest", "news"] if has_heading else ["posts", "news", "list"]
        )
        return wrap_section(f"{heading}<{outer_tag}>{''.join(items)}</{outer_tag}>"), "\n".join(label_lines)

    def generate_whole_posts(self, source_articles: Sequence[SourceArticle], href: str | None) -> str:
        """Return the HTML of `source_articles` as blog posts, with headlines that link to `href` unless it is None."""
        wrap_post = self._create_wrapper(["article", "div"], ["post", "entry"])
        wrap_headline = self._create_wrapper(["h1", "h1", "h2", "h2", "h3"], ["title"])
        wrap_details, wrap_body = (
            self._create_wrapper(["div", "p"], ["meta"]),
            self._create_wrapper(["div"], ["content"]),
        )
        date_format, has_byline = self.random.choice(_DATE_FORMATS), self.random.random() < 0.7
        date_tag = self.random.choice(("time", "span"))
        posts = []
        for article in source_articles:
            headline = f'<a href="{escape(href)}">{escape(article.title)}</a>' if href else escape(article.title)
            byline = escape(f"By {self.faker.name()} ") * has_byline
            details = f"{byline}<{date_tag}>{self.generate_date(date_format)}</{date_tag}>"
            body = "".join(f"<p>{escape(text)}</p>" for text in article.paragraphs)
            posts.append(wrap_post(wrap_headline(headline) + wrap_details(details) + wrap_body(body)))
        return "".join(posts)

    def generate_notice(self, kind: str, source_article: SourceArticle) -> str:
        """Return the HTML of a notice of `kind`. Some use text of `source_article`, to simulate an unknown language."""
        random, (class_names, texts) = self.random, NOTICES[kind]
        has_controls = kind in ("consent", "offer") and random.random() < 0.8
        if kind in ("status", "promotion"):
            # The class name identifies these, so the text can be in any language.
            text = random.choice(texts) if random.random() < 0.5 else random.choice(source_article.paragraphs)[:120]
            attribute = random.choice((" hidden", ' style="display:none"')) * (kind == "status")
            class_name = random.choice(class_names) * (kind == "promotion" or random.random() < 0.5)
            return f'<p class="{class_name}"{attribute}>{escape(text)}</p>'
        has_class = random.random() < 0.7 or kind == "advert"
        uses_article_text = has_controls and has_class and random.random() < (0.6 if kind == "consent" else 0.15)
        lines = random.choices(
            source_article.paragraphs if uses_article_text else texts,
            k=1 if kind in ("label", "advert") else random.randint(1, 3),
        )
        control = random.choice(
            ("<button>{}</button>", '<a href="/join">{}</a>', "<form><input><button>{}</button></form>")
        )
        html = f"<h3>{escape(source_article.title[:30])}</h3>" * (has_controls and random.random() < 0.5)
        html += "".join(f"<p>{escape(line[:400])}</p>" for line in lines)
        html += "".join(map(control.format, random.choices(BUTTON_LABELS, k=random.randint(1, 2) * has_controls)))
        role = ' role="dialog"' * (kind == "consent" and has_class and random.random() < 0.5)
        if random.random() < {"label": 0.7, "advert": 0.6, "offer": 0.3 * (not uses_article_text)}.get(kind, 0):
            tag = random.choice(("p", "div"))
            return f'<{tag} class="{random.choice(class_names) * has_class}">{escape(lines[0])}</{tag}>'
        html = f"<div>{html}</div>" if random.random() < 0.3 else html
        return f'<div class="{random.choice(class_names) * has_class}"{role}>{html}</div>'

    def generate_related_link(self, source_article: SourceArticle) -> str:
        """Return the HTML of a paragraph that links to `source_article`."""
        label, tag = self.random.choice(RELATED_LINK_LABELS), self.random.choice(("strong", "em", "span"))
        return f'<p><{tag}>{label}</{tag}> <a href="/other">{escape(source_article.title)}</a></p>'

    def generate_minimal_page(self, title: str, content: str, trailing_html: str = "") -> str:
        """Return the HTML of a page with `content` and the minimal template of a small site."""
        random, site = self.random, self.faker.company()
        header_html = self._create_wrapper(["nav", "header", "div"], ["menu", "top"])(self.generate_links(6)) * (
            random.random() < 0.6
        )
        if random.random() < 0.3:
            header_html = (
                self._create_wrapper(["h1", "h1", "p"], ["site-title"])(f'<a href="/">{escape(site)}</a>') + header_html
            )
        footer_html = self._create_wrapper(["footer", "div", "p"], ["footer"])(f"© {escape(site)}") * (
            random.random() < 0.6
        )
        body_html = self._create_wrapper(["article", "main", "div"], ["content", "story"])(content)
        document_title = escape(
            random.choices((title, f"{title} | {site}", f"{site} - {title}", site), (5, 4, 1, 1))[0]
        )
        content_html = body_html if random.random() < 0.7 else content
        return f"<title>{document_title}</title><body>{header_html}{content_html}{trailing_html}{footer_html}"

    def generate_most_read(self, source_articles: Sequence[SourceArticle]) -> str:
        """Return the HTML of a sidebar with a heading and the headlines of `source_articles`."""
        random = self.random
        heading = random.choice(("<h2>{}</h2>", "<h3>{}</h3>", "<h4>{}</h4>", "<p><b>{}</b></p>", "<p>{}</p>"))
        item_template = random.choice(("<li>{}</li>", "<li>{}</li>", "<div>{}</div>", "<p>{}</p>"))
        links = "".join(
            item_template.format(f'<a href="/{index}">{escape(source_article.title[:60])}</a>')
            for index, source_article in enumerate(source_articles)
        )
        wrap_column = self._create_wrapper(["aside", "div", "section"], ["sidebar", "side", "popular", "widget"])
        return wrap_column(
            heading.format(random.choice(_MOST_READ_TITLES)) + (f"<ul>{links}</ul>" if "li" in item_template else links)
        )

    def generate_links(self, max_count: int) -> str:
        """Return the HTML of up to `max_count` short links, inline or in a list."""
        random = self.random
        template, word_count = (
            random.choice(("{} ", "{} ", "<li>{}</li>", "<li>{}</li>", "<p>{}</p>")),
            random.choice((2, 2, 7)),
        )
        titles = [self.faker.sentence(word_count)[:-1] for _ in range(int((max_count + 1) ** random.random()))]
        html = "".join(template.format(f'<a href="/{index}">{escape(title)}</a>') for index, title in enumerate(titles))
        return f"<ul>{html}</ul>" if "li" in template else html

    def generate_aside(self, source_articles: Sequence[SourceArticle]) -> str:
        """Return the HTML of an <aside> with sentences from `source_articles`, each with a link."""
        sentences = [
            text[:200].split(" ", self.random.randint(2, 12))
            for source_article in source_articles
            for text in source_article.paragraphs[:4]
        ]
        lines = (
            f'{escape(" ".join(words[:-2]))} <a href="/x">{escape("".join(words[-2:-1]))}</a> {escape(words[-1])}'
            for words in sentences
        )
        return f"<aside>{''.join(f'<p>{line}</p>' for line in lines)}</aside>"

    def generate_article(self, title: str, authors: list[str], paragraphs: list[str], byline_text: str = "") -> str:
        """Return the HTML of a headline, an optional byline and `paragraphs`. `byline_text` overrides the byline."""
        random, wrap_byline = self.random, self._create_wrapper(["p", "div"], ["byline", "meta", "author", "source"])
        byline_text = byline_text or random.choice(("By {}", "By {}", "{}", "Von {}", "作者：{}")).format(
            " and ".join(authors)
        )
        byline = (
            f"{byline_text * bool(authors)} {self.generate_date(random.choice([*_DATE_FORMATS, '', '', '']))}".strip()
        )
        parts = [f"<p>{self._add_link(text) if random.random() < 0.2 else escape(text)}</p>" for text in paragraphs]
        wrap_body = self._create_wrapper(["div", "section"], ["body", "text"])
        split_index = random.randint(1, max(len(parts), 1))
        notice_html = self.generate_notice(random.choice(("label", "advert")), SourceArticle(title, paragraphs))
        wrap_headline = (
            self._create_wrapper(["div", "p", "h2"], ["headline", "title"]) if random.random() < 0.15 else None
        )
        heading, text = wrap_headline(escape(title)) if wrap_headline else f"<h1>{escape(title)}</h1>", "".join(parts)
        if random.random() < 0.3:
            # Ads split the text over several wrappers, or are inserted between its paragraphs.
            wrap_part = wrap_body if random.random() < 0.6 else str
            text = wrap_part("".join(parts[:split_index])) + notice_html + wrap_part("".join(parts[split_index:]))
        if len(parts) > 1 and len(paragraphs[0]) < 300 and random.random() < 0.2:
            wrap_standfirst = self._create_wrapper(
                ["p", "div", "h2"], ["standfirst", "lead", "intro", "subtitle", "summary"]
            )
            heading, text = heading + wrap_standfirst(escape(paragraphs[0])), text.replace(parts[0], "", 1)
        text = wrap_body(text) if random.random() < 0.4 else text
        byline_html = wrap_byline(escape(byline)) * bool(byline)
        return heading + (byline_html + text if random.random() < 0.85 else text + byline_html)

    def generate_byline(self) -> tuple[str, list[str]]:
        """Return an author name and the HTML lines of its byline, optionally with a photo or editor credit."""
        random, name = self.random, self.faker.name()
        affiliation = random.choice(("", "", "", f", {self.faker.city()}", f", {self.faker.company()}"))
        lines = [random.choice(_BYLINE_TEMPLATES).format(name) + affiliation]
        if random.random() < 0.25:
            lines.append(random.choice(_NON_AUTHOR_TEMPLATES).format(self.faker.name()))
        style = random.choice(("{}", "{}", "<strong>{}</strong>", "<strong>{}</strong>", "<em>{}</em>"))
        return name, [style.format(escape(line)) for line in lines]

    def generate_date(self, pattern: str) -> str:
        """Return a random date in the strftime format `pattern`."""
        return self.faker.date_time(end_datetime=_MAX_TIMESTAMP).strftime(pattern)

    def _create_wrapper(self, tags: list[str], class_names: list[str]) -> Callable[[str], str]:
        tag = self.random.choice(tags)
        name = self.random.choice(class_names if self.has_semantic_classes else [*_GENERIC_CLASSES, "", "", "", ""])
        return lambda html: f'<{tag} class="{name}">{html}</{tag}>'

    def _add_link(self, text: str) -> str:
        words = text.split(" ")
        start = self.random.randrange(len(words))
        end = start + self.random.randint(1, 10)
        before_text, link_text, after_text = (
            escape(" ".join(part)) for part in (words[:start], words[start:end], words[end:])
        )
        return f'{before_text} <a href="/x">{link_text}</a> {after_text}'

    def _truncate_comment(self, text: str) -> str:
        """Return `text` truncated to a random length, with random final punctuation."""
        length = int(2 ** self.random.uniform(3.5, 9.5))
        return (
            text if len(text) <= length else text[:length].rsplit(" ", 1)[0] + self.random.choice(("", ".", "!", "?"))
        )
