"""Builds a `Site` with a real generator. A builder writes its source to `directory` and HTML to OUTPUT_DIRECTORY."""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from scripts.build_sites.source import Post, Site

type Builder = Callable[[Site, str, Path], None]

OUTPUT_DIRECTORY = "output"
_TIMEOUT_SECONDS = 600


def build_with_pelican(site: Site, theme: str, directory: Path) -> None:
    """Build `site` with Pelican. `theme` is a built-in theme's name or a theme directory."""
    for post in site.posts:
        fields = _get_post_fields(post) | {"author": post.author, "tags": ", ".join(post.tags)}
        header = "".join(f"{name}: {value}\n" for name, value in fields.items())
        _write_file(directory / "content" / f"{post.slug}.md", f"{header}\n{post.markdown}\n")
    paths = {
        "ARTICLE": site.post_path.format(slug="{slug}", year="{date:%Y}", month="{date:%m}"),
        "TAG": site.tag_directory + "/{slug}/",
        "CATEGORY": site.category_directory + "/{slug}/",
    }
    settings = {
        "SITENAME": site.title,
        "SITEURL": site.url,
        "AUTHOR": site.owner,
        "DEFAULT_LANG": site.language,
        "TIMEZONE": "UTC",
        "THEME": theme,
        "THEME_STATIC_PATHS": [],
        "PLUGINS": [],
        "DEFAULT_PAGINATION": site.posts_per_page,
        "YEAR_ARCHIVE_SAVE_AS": "{date:%Y}/index.html",
        "JINJA_ENVIRONMENT": {"extensions": ["jinja2.ext.i18n", "jinja2.ext.do"]},
        **{f"{name}_URL": path for name, path in paths.items()},
        **{f"{name}_SAVE_AS": path + "index.html" * path.endswith("/") for name, path in paths.items()},
    }
    # Themes call gettext, which a plugin normally provides.
    _write_settings(directory / "pelicanconf.py", settings, "JINJA_GLOBALS = {'_': str, 'gettext': str}")
    _run_command(directory, sys.executable, "-m", "pelican", "content", "--fatal", "errors")


def build_with_hexo(site: Site, theme: str, directory: Path) -> None:
    """Build `site` with Hexo. `theme` is the theme's directory in a node_modules that also contains Hexo."""
    for post in site.posts:
        fields = _get_post_fields(post) | {"author": post.author, "tags": post.tags, "categories": [post.category]}
        # Hexo treats a page with this field as the listing of a category.
        del fields["category"]
        _write_post(directory / "source" / "_posts" / f"{post.slug}.md", fields, post.markdown)
    modules = Path(theme).parent
    (directory / "node_modules").symlink_to(modules)
    plugins = [
        path.name for prefix in ("generator-", "renderer-", "wordcount") for path in modules.glob(f"hexo-{prefix}*")
    ]
    package = {"hexo": {"version": ""}, "dependencies": dict.fromkeys(plugins, "*")}
    _write_file(directory / "package.json", json.dumps(package))
    settings = {
        "title": site.title,
        "url": site.url,
        "author": site.owner,
        "language": site.language,
        "theme": Path(theme).name.removeprefix("hexo-theme-"),
        "permalink": site.post_path.format(slug=":title", year=":year", month=":month"),
        "public_dir": OUTPUT_DIRECTORY,
        "tag_dir": site.tag_directory,
        "category_dir": site.category_directory,
        "updated_option": "date",
        "per_page": site.posts_per_page,
        "index_generator": {"per_page": site.posts_per_page},
        "archive_generator": {"monthly": False},
    }
    _write_file(directory / "_config.yml", json.dumps(settings))
    _run_command(directory, "node", str(modules / "hexo" / "bin" / "hexo"), "generate")


def build_with_nikola(site: Site, theme: str, directory: Path) -> None:
    """Build `site` with Nikola and its built-in `theme`."""
    for post in site.posts:
        fields = _get_post_fields(post) | {"author": post.author, "tags": post.tags}
        _write_post(directory / "posts" / f"{post.slug}.md", fields, post.markdown)
    settings = {
        "BLOG_TITLE": site.title,
        "SITE_URL": f"{site.url}/",
        "BLOG_AUTHOR": site.owner,
        "DEFAULT_LANG": {"zh": "zh_cn", "is": "en"}.get(site.language, site.language),
        "THEME": theme,
        "POSTS": [("posts/*.md", "posts", "post.tmpl")],
        "COMPILERS": {"markdown": [".md"]},
        "COMMENT_SYSTEM": "",
        "TAG_PATH": site.tag_directory,
        "CATEGORY_PATH": site.category_directory,
        "INDEX_DISPLAY_POST_COUNT": site.posts_per_page,
        "TAG_PAGES_ARE_INDEXES": True,
        "DISABLED_PLUGINS": ["copy_assets", "create_bundles", "render_galleries", "render_listings"],
    }
    _write_settings(directory / "conf.py", settings)
    _run_command(directory, sys.executable, "-m", "nikola", "build")


def build_with_sphinx(site: Site, theme: str, directory: Path) -> None:
    """Build `site` with Sphinx and ABlog. `theme` is the name of an installed Sphinx theme."""
    for post in site.posts:
        fields = {"blogpost": True, "date": f"{post.published:%Y-%m-%d}", "author": post.author}
        fields |= {"category": post.category, "tags": ", ".join(post.tags)}
        _write_post(directory / "posts" / f"{post.slug}.md", fields, f"# {post.title}\n\n{post.markdown}")
    _write_file(directory / "index.rst", f"{site.title}\n{'=' * 80}\n\n.. postlist::\n   :excerpts:\n")
    settings = {
        "project": site.title,
        "author": site.owner,
        "language": site.language,
        "extensions": ["ablog", "myst_parser"],
        "html_theme": theme,
        "html_sidebars": {"**": [f"ablog/{name}.html" for name in ("postcard", "recentposts", "tagcloud", "archives")]},
        "html_use_index": False,
        "post_date_format": "%Y-%m-%d",
    }
    _write_settings(directory / "conf.py", settings)
    _run_command(directory, sys.executable, "-m", "sphinx", "-q", ".", OUTPUT_DIRECTORY)


BUILDERS: dict[str, Builder] = {
    "pelican": build_with_pelican,
    "hexo": build_with_hexo,
    "nikola": build_with_nikola,
    "sphinx": build_with_sphinx,
}


def _get_post_fields(post: Post) -> dict[str, Any]:
    return {"title": post.title, "slug": post.slug, "date": str(post.published), "category": post.category}


def _write_post(path: Path, fields: dict[str, Any], markdown: str) -> None:
    """Write `markdown` with `fields` as YAML front matter."""
    header = "".join(f"{name}: {json.dumps(value, ensure_ascii=False)}\n" for name, value in fields.items())
    _write_file(path, f"---\n{header}---\n\n{markdown}\n")


def _write_settings(path: Path, settings: dict[str, Any], *statements: str) -> None:
    _write_file(path, "\n".join([*(f"{name} = {value!r}" for name, value in settings.items()), *statements]))


def _write_file(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def _run_command(directory: Path, *command: str) -> None:
    subprocess.run(command, cwd=directory, check=True, timeout=_TIMEOUT_SECONDS)
