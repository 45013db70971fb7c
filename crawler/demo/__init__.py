"""Four fictional news sites and a sample topic, for `byline demo`."""

from pathlib import Path

from _byline.crawler.demo.server import serve_demo_sites

TOPIC_FILE = Path(__file__).parent / "topic" / "topic.toml"

__all__ = ["TOPIC_FILE", "serve_demo_sites"]
