import subprocess
import sys

import pytest

from _byline.crawler.config import ConfigError, LoginConfig, SiteConfig, load_config

SITE = '[sites."example.org"]\n'
LOGIN = '[sites."example.org".login]\n'


def load_config_text(directory, text, encoding="utf-8"):
    (directory / "byline.toml").write_bytes(text.encode(encoding))
    return load_config(directory / "byline.toml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_load_config_parses_every_setting(tmp_path, encoding):
    text = """[sites."Example.ORG"]
    Delay = 5
    render = true
    recrawl_min = "15 min"
    recrawl_max = "30d"
    ca_file = "ca.pem"
    selectors = { authors = ".crédit a::text" }
    login = { kind = "Form", url = "example.org/login", username = 4711, password_env = "SECRET" }
    """
    assert load_config_text(tmp_path, text.replace("\n", "\r\n"), encoding).get_site_config(
        "https://www.example.org/a"
    ) == SiteConfig(
        delay=5,
        render=True,
        recrawl_min=900,
        recrawl_max=30 * 86400,
        ca_file=tmp_path / "ca.pem",
        selectors={"authors": ".crédit a::text"},
        login=LoginConfig(kind="form", url="https://example.org/login", username="4711", password_env="SECRET"),
    )


@pytest.mark.parametrize(
    ("url", "delay"),
    [
        ("https://example.org/", 1),
        ("https://a.blog.example.org/", 2),
        ("http://example.org:8080/", 3),
        ("http://127.0.0.1/", 4),
        ("http://127.0.0.1:81/", None),
        ("https://other.org/", 5),
        ("https://notexample.org/", None),
    ],
)
def test_get_site_config_selects_most_specific_entry(tmp_path, url, delay):
    names = ["example.org", "blog.example.org", "example.org:8080", "127.0.0.1:80", "https://www.other.org/"]
    text = "".join(f'[sites."{name}"]\ndelay = {number}\n' for number, name in enumerate(names, 1))
    assert load_config_text(tmp_path, text).get_site_config(url).delay == delay


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("delay = 5", "delay: unknown key; expected one of sites"),
        ("[sites.example.org]\ndelay = 5", "in quotes"),
        ('[sites."example.org/news"]', "must not have a path"),
        (SITE + '[sites."EXAMPLE.org"]', "duplicate key"),
        (SITE + "dealy = 5", 'sites."example.org".dealy: unknown key; expected one of delay'),
        (SITE + "delay = -1", ".delay: expected seconds"),
        (SITE + "delay = true", ".delay: expected seconds"),
        (SITE + 'render = "perhaps"', ".render: expected a valid boolean"),
        (SITE + 'recrawl_min = "2d"\nrecrawl_max = "1h"', ".recrawl_min: must not exceed"),
        (SITE + 'selectors = { author = "a" }', ".selectors.author: unknown key"),
        (SITE + 'selectors = { title = "h1[" }', ".selectors.title: "),
        (SITE + "delay = ", "line 2"),
        (LOGIN + 'kind = "oauth"', ".login.kind: expected one of basic"),
        (LOGIN + 'kind = "form"\nusername = "a"\npassword_env = "B"', ".login.url: required for a form login"),
        (LOGIN + 'password = "hunter2"', ".login.password: not allowed"),
    ],
)
def test_load_config_error_names_invalid_key(tmp_path, text, message):
    with pytest.raises(ConfigError) as error:
        load_config_text(tmp_path, text)
    assert message in str(error.value) and "hunter2" not in str(error.value)


def test_load_config_does_not_import_pydantic_without_file(tmp_path):
    code = "import sys, _byline.crawler.config as c; print(c.load_config().sites, 'pydantic' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "{} False\n"
