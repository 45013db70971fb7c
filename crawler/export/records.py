"""The writer of page records, shared by `extract` and `export`."""

from _byline.crawler.export import RecordSource
from _byline.crawler.export.output import Output, open_output
from _byline.crawler.export.text import iter_csv_chunks, iter_jsonl_chunks


def write_records(source: RecordSource, output: Output) -> None:
    """Write the records of `source` to `output`, whose format must be a `RecordFormat`."""
    if output.format == "markdown":
        from _byline.crawler.export.markdown import write_markdown

        write_markdown(source.iter_records(), output.get_directory())
        return
    with open_output(output) as file:
        if output.format == "parquet":
            from _byline.crawler.export.parquet import write_parquet

            write_parquet(source, file)
        elif output.format == "tei":
            from _byline.crawler.export.tei import iter_tei_chunks

            file.writelines(iter_tei_chunks(source.iter_records()))
        else:
            # The reader of a pipe receives each page as soon as it is extracted.
            should_flush = not output.is_atomic and not output.compression
            for chunk in iter_csv_chunks(source) if output.format == "csv" else iter_jsonl_chunks(source):
                file.write(chunk)
                if should_flush:
                    file.flush()
