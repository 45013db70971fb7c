"""Loading and validation of byline.toml, the per-site configuration."""

import re
import tomllib
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, ClassVar, Literal

from _byline.crawler.errors import CrawlerError
from _byline.crawler.urls import get_host, get_hostname, get_site, parse_user_url

_SECONDS_PER_UNIT = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?(s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?|w|weeks?)?")
_REQUIRED_LOGIN_KEYS = {
    "basic": ("username", "password_env"),
    "digest": ("username", "password_env"),
    "form": ("url", "username", "password_env"),
    "cookies": ("file",),
}


class ConfigError(CrawlerError):
    """byline.toml is invalid. The message names the key."""


@dataclass(frozen=True, slots=True, kw_only=True)
class LoginConfig:
    """The `login` table of a site. The password is read from the environment variable `password_env`."""

    __pydantic_config__: ClassVar = {"coerce_numbers_to_str": True}

    kind: Literal["basic", "digest", "form", "cookies"]
    url: str | None = None
    username: str = ""
    password_env: str = ""
    # The path of a cookies.txt file exported from a browser.
    file: Path | None = None
    # Allows credentials over plain HTTP to a host other than loopback.
    allow_http: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class SiteConfig:
    """One entry of `sites`. Durations are in seconds, and None selects the default."""

    delay: float | None = None
    render: bool = False
    selectors: dict[str, str] = field(default_factory=dict)
    login: LoginConfig | None = None
    recrawl_min: float | None = None
    recrawl_max: float | None = None
    # The certificate of a private certificate authority, trusted for this site only.
    ca_file: Path | None = None


_DEFAULT_SITE_CONFIG = SiteConfig()


@dataclass(frozen=True, slots=True)
class Config:
    """The site entries, keyed by host or domain."""

    sites: dict[str, SiteConfig] = field(default_factory=dict)

    def get_site_config(self, url: str) -> SiteConfig:
        """Return the entry that applies to `url`, or the default configuration."""
        name = self.find_entry_name(url)
        return self.sites[name] if name else _DEFAULT_SITE_CONFIG

    @property
    def has_rendered_site(self) -> bool:
        return any(site.render for site in self.sites.values())

    def strip_unrendered_route(self, url: str) -> str:
        """Return `url` without its route unless its site is rendered. Only scripts make a route a different page."""
        return url if self.get_site_config(url).render else url.partition("#")[0]

    def find_entry_name(self, url: str) -> str | None:
        """Return the name of the most specific entry for `url`, or None.

        The lookup order is host and port, hostname, then each parent domain within the site.
        """
        if not self.sites:
            return None
        host, name, site = get_host(url), get_hostname(url), get_site(url)
        names = [host, f"{host}:{443 if url.startswith('https:') else 80}", name]
        while name.endswith("." + site):
            name = name.partition(".")[2]
            names.append(name)
        if host == site:
            names.append("www." + site)
        return next((name for name in names if name in self.sites), None)


def load_config(path: Path = Path("byline.toml")) -> Config:
    """Load the configuration from `path`, or return an empty one if the file does not exist.

    Raise ConfigError if the file is unreadable or invalid.
    """
    if not path.exists():
        return Config()
    from w3lib.encoding import html_to_unicode

    try:
        text = html_to_unicode(None, path.read_bytes())[1]
        document = _parse_table(tomllib.loads(re.sub(r"\r\n?", "\n", text) + "\n"), "", ("sites",))
        sites: dict[str, SiteConfig] = {}
        for name, entry in _parse_table(document.get("sites", {}), "sites").items():
            key_path = f'sites."{name}"'
            host = _parse_entry_host(name, entry, key_path)
            if host in sites:
                raise ConfigError(f"{key_path}: duplicate entry for {host}.")
            sites[host] = _parse_site_config(entry, key_path, path.parent)
    except OSError as exc:
        raise ConfigError(f"Cannot read {path}: {exc.strerror}.") from exc
    except (tomllib.TOMLDecodeError, RecursionError) as exc:
        raise ConfigError(f"{path} is not valid TOML: {exc}.") from exc
    except ConfigError as exc:
        raise ConfigError(f"{path}: {exc}") from None
    return Config(sites)


def _parse_table(value: Any, key_path: str, allowed_keys: tuple[str, ...] | None = None) -> dict[str, Any]:
    """Return the TOML table `value` with lowercase keys, which must be unique and in `allowed_keys` if given."""
    if not isinstance(value, dict):
        raise ConfigError(f"{key_path}: expected a table, as in [{key_path}].")
    table: dict[str, Any] = {}
    for key, item in value.items():
        name, item_path = key.strip().lower(), f"{key_path}.{key}".lstrip(".")
        if name == "password":
            raise ConfigError(f"{item_path}: not allowed. Set password_env to the name of an environment variable.")
        if allowed_keys is not None and name not in allowed_keys:
            raise ConfigError(f"{item_path}: unknown key; expected one of {', '.join(allowed_keys)}.")
        if name in table:
            raise ConfigError(f"{item_path}: duplicate key.")
        table[name] = item
    return table


def _parse_entry_host(name: str, entry: Any, key_path: str) -> str:
    url = parse_user_url(name.removeprefix("*."))
    if url is None:
        # Without quotes, [sites.example.org] is a table "org" nested in a table "example".
        hint = " Put a name with dots in quotes." if isinstance(entry, dict) and "." not in name else ""
        raise ConfigError(f'{key_path}: expected a domain or host:port, as in [sites."example.org"].{hint}')
    if not url.endswith(get_host(url) + "/"):
        raise ConfigError(f"{key_path}: an entry applies to a whole host and must not have a path.")
    # Normalization removes a default port, but an entry "host:443" must not apply to the host's other ports.
    port = re.search(r":(80|443)/?$", name)
    return get_host(url).removesuffix(f":{port[1]}") + f":{port[1]}" if port else get_host(url)


def _parse_site_config(entry: Any, key_path: str, base_directory: Path) -> SiteConfig:
    from pydantic import TypeAdapter, ValidationError

    values = _parse_table(entry, key_path, tuple(item.name for item in fields(SiteConfig)))
    for name in ("delay", "recrawl_min", "recrawl_max"):
        if name in values:
            values[name] = _parse_duration(values[name], f"{key_path}.{name}")
    if values.get("recrawl_min", 0) > values.get("recrawl_max", float("inf")):
        raise ConfigError(f"{key_path}.recrawl_min: must not exceed recrawl_max.")
    if "ca_file" in values:
        values["ca_file"] = _resolve_path(values["ca_file"], base_directory)
    if "selectors" in values:
        values["selectors"] = _parse_selectors(values["selectors"], f"{key_path}.selectors")
    if "login" in values:
        values["login"] = _parse_login(values["login"], f"{key_path}.login", base_directory)
    try:
        return TypeAdapter(SiteConfig).validate_python(values)
    except ValidationError as exc:
        error = exc.errors()[0]
        expected = error["msg"].replace("Input should be", "expected").partition(" for <")[0]
        raise ConfigError(f"{key_path}.{'.'.join(map(str, error['loc']))}: {expected}.") from None


def _parse_duration(value: Any, key_path: str) -> float:
    match = _DURATION.fullmatch(str(value).strip().lower())
    if match is None:
        raise ConfigError(f'{key_path}: expected seconds, or a duration such as "15m", "6h" or "30d"; got {value!r}.')
    return float(match[1]) * _SECONDS_PER_UNIT[(match[2] or "s")[0]]


def _resolve_path(value: Any, base_directory: Path) -> Any:
    return base_directory / Path(value).expanduser() if isinstance(value, str) else value


def _parse_selectors(value: Any, key_path: str) -> dict[str, Any]:
    from _byline.extract.errors import ExtractionError
    from _byline.extract.metadata import validate_selectors
    from _byline.extract.options import SELECTABLE_FIELDS

    selectors = _parse_table(value, key_path, SELECTABLE_FIELDS)
    for name, selector in selectors.items():
        if not isinstance(selector, str):
            raise ConfigError(f"{key_path}.{name}: expected one CSS or XPath selector, in quotes.")
        try:
            validate_selectors({name: selector})
        except ExtractionError as exc:
            raise ConfigError(f"{key_path}.{name}: {exc}") from exc
    return selectors


def _parse_login(value: Any, key_path: str, base_directory: Path) -> dict[str, Any]:
    values = _parse_table(value, key_path, tuple(item.name for item in fields(LoginConfig)))
    kind = values["kind"] = str(values.get("kind", "")).strip().lower()
    if kind not in _REQUIRED_LOGIN_KEYS:
        raise ConfigError(f"{key_path}.kind: expected one of {', '.join(_REQUIRED_LOGIN_KEYS)}.")
    for name in _REQUIRED_LOGIN_KEYS[kind]:
        if not values.get(name):
            raise ConfigError(f"{key_path}.{name}: required for a {kind} login.")
    if "url" in values:
        values["url"] = parse_user_url(str(values["url"]))
        if values["url"] is None:
            raise ConfigError(f"{key_path}.url: expected the URL of the login page.")
    if "file" in values:
        values["file"] = _resolve_path(values["file"], base_directory)
    return values
