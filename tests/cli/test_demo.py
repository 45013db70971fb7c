from tests.mockserver import run_byline


def test_demo_prints_next_steps_and_preserves_user_files(tmp_path):
    for name in ("byline.db", "byline.toml", "byline-demo.db"):
        (tmp_path / name).write_text("mine")
    result = run_byline(tmp_path, "demo")
    assert result.returncode == 0, result.stderr
    assert "byline crawl seeds.txt" in result.stderr
    assert (tmp_path / "byline.db").read_text() == "mine"
