"""Generation of lists, tables, quotes and code for variants. They are main text, but many corpus labels omit them."""

from collections.abc import Callable
from html import escape
from random import Random

_CODE_LINES = (
    ("keyword", "def", " total(rows):"),
    ("comment", "# skip the header", ""),
    ("keyword", "return", " sum(row.amount for row in rows)"),
    ("function", "pip", " install --upgrade example"),
    ("keyword", "const", " url = new URL(location.href);"),
    ("comment", "// retry three times", ""),
    ("string", '"timeout"', ": 30,"),
    ("keyword", "UPDATE", " orders SET paid = 1 WHERE id = 7;"),
)
_STRUCTURE_KINDS = "table table code list links quote terms details section sources sources updates".split()
_STRUCTURE_KINDS += "rows rows updates updates interview embed embed embed card code section".split()
_ROW_FORMATS = (
    "{word} {number}.{minute}",
    "{word}: {number}",
    "{word} - {number}°C, {text}",
    "{hour}:{minute} {text}",
    "2020.03.{hour} {hour}:{minute}:{minute} {number}.{minute} {word}",
    "{hour}/{minute} {word} {number}%",
    "{number}. {text}",
    "{text}",
)
_REPORTERS = ("Anna Berg", "Tom Okafor", "Maria Silva")
_UPDATE_HEADERS = (
    "<time>{}</time><h3>{}</h3>",
    '<header><a href="#update"><time>{}</time></a><h2>{}</h2></header>',
    '<div class="meta"><span class="time">{}</span></div><h2 class="title">{}</h2>',
    '<p class="timestamp">{}</p><p><strong>{}</strong></p>',
)
# The fields are the account's name and the text of the post.
_EMBEDS = (
    '<blockquote class="twitter-tweet"><p>{0}</p><p>{1}</p></blockquote>',
    '<div class="embed"><a href="https://example.net/1"><div>{0}</div><div class="text">{1}</div></a></div>',
    '<div class="social embed"><a href="https://example.net/1"><div><span>{0}</span></div><div>{1}</div></a></div>',
    '<figure class="embedded-post"><a href="https://example.net/1"><b>{0}</b><p>{1}</p></a></figure>',
    '<div class="embed-social"><div class="header"><span>{0}</span></div><div class="post-body">{1}</div></div>',
)
_WRAPPERS = {
    "footnotes": (
        '<div class="footnotes">{}</div>',
        '<div class="footnote"><hr>{}</div>',
        '<section class="footnotes" role="doc-endnotes">{}</section>',
        "<hr>{}",
    ),
    "card": ('<div class="recipe">{}</div>', '<div class="how-to-card"><a href="/print">Print</a>{}</div>'),
    "section": ("{}", "<section>{}</section>"),
    "table": ("{}", "{}", '<figure class="wp-block-table">{}</figure>', '<div class="table-wrapper">{}</div>'),
    "code": (
        "{}",
        '<div class="highlight">{}</div>',
        '<div class="code-block">{}<button>Copy</button></div>',
        '<div class="code"><div class="actions"><button>Copy to clipboard</button></div>{}</div>',
        '<div class="highlight">{}<div class="tools"><button>Copy code</button></div></div>',
    ),
}


def generate_structure(paragraphs: list[str], random: Random, kind: str | None = None) -> tuple[str, list[str]]:
    """Return the HTML and the text lines of a structure of `kind` (random if None), with words from `paragraphs`."""
    words = " ".join(paragraphs).split()
    lines: list[str] = []

    def generate_text(max_words: int) -> str:
        start = random.randrange(len(words))
        lines.append(" ".join(words[start : start + random.randint(1, max_words)])[: 10 * max_words].capitalize())
        return escape(lines[-1])

    def generate_year() -> str:
        lines.append(str(random.randint(1995, 2030)))
        return lines[-1]

    def generate_number() -> str:
        lines.append(random.choice(("{}", "{}", "{}%", "{}.5")).format(random.randint(1, 999)))
        return lines[-1]

    kind, size = kind or random.choice(_STRUCTURE_KINDS), random.randint(2, 6)
    size *= random.choice((1, 1, 1, 4)) if kind in ("table", "list", "rows", "updates", "interview") else 1
    if kind == "table":
        columns: list[Callable[[], str]] = [
            lambda: generate_text(3),
            *random.choices([generate_number, generate_number, lambda: generate_text(5)], k=random.randint(1, 4)),
        ]
        columns[0] = random.choice((columns[0], columns[0], generate_year))
        caption = f"<caption>{generate_text(6)}</caption>" if random.random() < 0.25 else ""
        head = "".join(f"<th>{generate_text(2)}</th>" for _ in columns) if random.random() < 0.8 else ""
        rows = "".join(f"<tr>{''.join(f'<td>{cell()}</td>' for cell in columns)}</tr>" for _ in range(size))
        html = f"<table>{caption}<tr>{head}</tr>{rows}</table>"
    elif kind == "code":
        code_lines = random.sample(_CODE_LINES, size - 1)
        token = random.choice(("{1}", '<span class="token {0}">{1}</span>', '<span class="hljs-{0}">{1}</span>'))
        lines += [first + rest for _, first, rest in code_lines]
        html = (
            "<pre><code>"
            + "\n".join(token.format(name, first) + rest for name, first, rest in code_lines)
            + "</code></pre>"
        )
    elif kind in ("list", "links"):
        tag, link = random.choice(("ul", "ol")), '<a href="https://example.net/">{}</a> ' * (kind == "links")
        items = "".join(f"<li>{link and link.format(generate_text(4))}{generate_text(12)}</li>" for _ in range(size))
        html = f"<{tag}>{items}</{tag}>"
    elif kind == "quote":
        tag = random.choice(("cite", "footer", "p"))
        html = f"<blockquote><p>{generate_text(30)}</p><{tag}>— {generate_text(3)}</{tag}></blockquote>"
    elif kind == "terms":
        html = (
            "<dl>" + "".join(f"<dt>{generate_text(2)}</dt><dd>{generate_text(14)}</dd>" for _ in range(size)) + "</dl>"
        )
    elif kind == "section":
        heading = random.choice(("<h2>{}</h2>", "<h3>{}</h3>", "<p><b>{}</b></p>", "<p><strong>{}</strong></p>"))
        wrapper = random.choice(("{}", "{}", "<div>{}</div>"))
        html = "".join(
            wrapper.format(f"{heading.format(generate_text(6))}<p>{generate_text(random.choice((3, 30)))}.</p>")
            for _ in range(size // 2)
        )
    elif kind == "sources":
        introduction = f"<p>{generate_text(8)}:</p>"
        links = (
            f'<li><a href="https://example.net/{index}">{generate_text(random.choice((3, 9)))}</a></li>'
            for index in range(size)
        )
        html = f"{introduction}<ul>{''.join(links)}</ul>"
    elif kind == "updates":
        tag, name = (
            random.choice(("article", "article", "div", "section")),
            random.choice(("update", "live-post", "entry", "post")),
        )
        time_format = random.choice(("{}:{}", "{}:{}", "{}.{} GMT", "{}h{}", "12 March 2021, {}:{}"))
        header, is_signed = random.choice(_UPDATE_HEADERS), random.random() < 0.4
        entries = []
        for index in range(size):
            lines.append(time_format.format(23 - index % 24, random.randint(10, 59)))
            time_html, reporter = lines[-1], random.choice(_REPORTERS)
            if is_signed:
                time_html, lines[-1] = f'{time_html} <span class="author">{reporter}</span>', f"{time_html} {reporter}"
            entry = header.format(time_html, generate_text(8))
            entry += "".join(f"<p>{generate_text(50)}.</p>" for _ in range(random.choice((1, 1, 2, 3))))
            entries.append(f'<{tag} class="{name}">{entry}</{tag}>')
        html = f"<div>{''.join(entries)}</div>"
    elif kind == "rows":
        row_format, group_size = random.choice(_ROW_FORMATS), random.choice((3, 4, 100))
        heading, html = random.choice(("<p><strong>{}</strong></p>", "<h3>{}</h3>", "<p>{}</p>")), ""
        for index in range(2 * size):
            html += heading.format(generate_text(3)) if index % group_size == 0 else ""
            generate_text(7)
            numbers = {
                "hour": random.randint(10, 23),
                "minute": random.randint(10, 59),
                "number": random.randint(1, 99),
            }
            lines[-1] = row_format.format(text=lines[-1], word=lines[-1].split()[0], **numbers)
            html += f"<p>{escape(lines[-1])}</p>"
    elif kind == "embed":
        html = random.choice(_EMBEDS).format(generate_text(2), generate_text(35) + ".")
    elif kind == "card":
        item = random.choice(("<li>{}</li>", '<li><input type="checkbox"><label>{}</label></li>'))
        html = f"<h3>{generate_text(2)}</h3><ul>{''.join(item.format(generate_text(4)) for _ in range(size))}</ul>"
        html += f"<h3>{generate_text(2)}</h3><ol>{''.join(f'<li>{generate_text(25)}.</li>' for _ in range(size))}</ol>"
    elif kind == "interview":
        speakers = [random.choice(words)[:12].title() for _ in range(2)]
        turn, html = (
            random.choice(("<p><b>{}:</b> {}</p>", "<p><strong>{}:</strong></p><p>{}</p>", "<p>{}: {}</p>")),
            "",
        )
        for index in range(2 * size):
            lines.append(speakers[index % 2])
            html += turn.format(escape(lines[-1]), generate_text(60) + "." if index % 2 else generate_text(14) + "?")
    elif kind == "footnotes":
        backlink = random.choice(("", ' <a href="#ref">↩</a>'))
        notes = "".join(f'<li id="fn{number}">{generate_text(25)}.{backlink}</li>' for number in range(size - 1))
        html = f"<ol>{notes}</ol>"
    else:
        html = f"<details><summary>{generate_text(6)}</summary><p>{generate_text(40)}</p></details>"
    return random.choice(_WRAPPERS.get(kind, ("{}",))).format(html), lines
