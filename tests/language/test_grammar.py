from definable.language.bundled import example_names, example_text
from definable.language.grammar import formula_parser


def trees(folder):
    parser = formula_parser.__wrapped__(folder)
    return [parser.parse(example_text(name), start="start") for name in example_names()]


def test_kept_damaged_and_missing_tables_parse_alike(tmp_path):
    built = trees(tmp_path)
    (kept,) = tmp_path.iterdir()
    first = kept.stat().st_ino
    assert trees(tmp_path) == built and kept.stat().st_ino == first
    kept.write_bytes(kept.read_bytes()[:1000])
    assert trees(tmp_path) == built and kept.stat().st_size > 1000
    assert trees(tmp_path / "missing") == built and list(tmp_path.iterdir()) == [kept]
