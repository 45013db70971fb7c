"""Dispatch of an export to the writer for its format."""

from _byline.crawler.errors import CrawlerError
from _byline.crawler.export.output import Output, open_output
from _byline.crawler.export.records import write_records
from _byline.crawler.export.source import ExportSource


def write_export(source: ExportSource, output: Output) -> None:
    """Write `source` to `output`. A WARC archive is compressed unless its name ends in .warc."""
    if source.include and output.format in ("labeled", "warc"):
        raise CrawlerError(f"--with is not supported with --format {output.format}; use jsonl, csv or parquet.")
    if output.format == "labeled":
        from _byline.crawler.export.labeled import write_labeled

        write_labeled(source, output.get_directory())
    elif output.format == "warc":
        from _byline.crawler.export.warc import write_warc

        with open_output(output) as file:
            write_warc(source, file, compress=not (output.path and output.path.suffix.lower() == ".warc"))
    else:
        write_records(source, output)
