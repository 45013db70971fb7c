from pathlib import Path

from _byline.extract.options import Options
from _byline.extract.pipeline import extract_page
from _byline.extract.stages import run_batch


def test_run_batch_interleaves_stages_and_keeps_order():
    calls = []

    def run_stages(name, stage_count):
        for stage in range(stage_count):
            calls.append(f"{name}{stage}")
            yield
        return name

    assert run_batch([run_stages("a", 3), run_stages("b", 0), run_stages("c", 2)]) == ["a", "b", "c"]
    assert calls == ["a0", "c0", "a1", "c1", "a2"]


def test_batch_extraction_equals_single_page_extraction():
    pages = [path.read_bytes() for path in sorted((Path(__file__).parents[1] / "cases/html").iterdir())[:8]]
    options = Options(include=("markdown",))
    results = run_batch(extract_page.iter_stages(html, options=options) for html in pages)
    assert [result.page for result in results] == [extract_page(html, options=options).page for html in pages]
