"""Run the `byline` command with `python -m _byline.crawler.cli`."""

from _byline.crawler.cli import main

if __name__ == "__main__":
    main()
