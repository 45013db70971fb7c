"""Builds labelled sites for training, with real site generators and unmodified themes.

Usage: python -m scripts.build_sites OUTPUT_DIRECTORY [GENERATOR/THEME...]

docs/training.md has the installation commands. The default is every theme in themes.toml.
"""

import sys
import tomllib
from importlib.metadata import distribution
from pathlib import Path
from random import Random
from subprocess import SubprocessError
from tempfile import TemporaryDirectory

from scripts.build_sites.generators import BUILDERS, OUTPUT_DIRECTORY
from scripts.build_sites.labels import write_labeled_directory
from scripts.build_sites.posts import generate_site

_SCRIPT_DIRECTORY = Path(__file__).parent


def locate_theme(generator: str, location: str) -> str:
    """Return the builder's `theme` argument for a `location` in themes.toml."""
    if generator == "hexo":
        return str(_SCRIPT_DIRECTORY / "node_modules" / location)
    package, _, path = location.partition(":")
    return str(distribution(package).locate_file(path)) if path else location


def build_site(generator: str, theme: str, location: str, output_directory: Path) -> int:
    """Build one site into a subdirectory of `output_directory`, and return the number of its labelled posts."""
    name = f"{generator}-{theme}"
    site = generate_site(f"http://{name}.example", Random(name))
    with TemporaryDirectory() as directory:
        BUILDERS[generator](site, locate_theme(generator, location), Path(directory))
        html_directory = Path(directory) / OUTPUT_DIRECTORY
        return write_labeled_directory(site, f"{generator}/{theme}", html_directory, output_directory / name)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    output_directory, selected_sources, failed_sources = Path(sys.argv[1]), sys.argv[2:], []
    for generator, themes in tomllib.loads((_SCRIPT_DIRECTORY / "themes.toml").read_text()).items():
        for theme, location in themes.items():
            if (source := f"{generator}/{theme}") in selected_sources or not selected_sources:
                try:
                    post_count = build_site(generator, theme, location, output_directory)
                except SubprocessError:
                    post_count = 0
                print(f"{source}: {post_count} posts", flush=True)
                failed_sources += [source] * (not post_count)
    sys.exit(f"These builds produced no posts: {', '.join(failed_sources)}." if failed_sources else 0)


if __name__ == "__main__":
    main()
