from pathlib import Path

from duckgrove.udf.reference.page import reference_page


def test_every_function_is_listed_with_its_own_arguments(db):
    macros = db.sql("""select function_name, parameters from duckdb_functions()
        where database_name = 'temp' and not starts_with(function_name, '_')""").fetchall()
    listed = db.sql("select name, arguments, example from grove_functions()").fetchall()
    assert dict(macros) == {
        name: [each.split()[0] for each in arguments.split(", ") if each]
        for name, arguments, _ in listed
    }
    assert [name for name, _, example in listed if f"{name}(" not in example] == []


def test_options_come_with_their_algorithms_and_defaults(db):
    options = db.sql("""select unnest(options, recursive := true) from grove_functions()
        where name = 'train_classifier'""").fetchall()
    assert ("min_support", "id3", "0.02") in [option[:3] for option in options]


def test_the_page_is_current():
    """The docs' own test runs the page's examples."""
    page = Path(__file__).parents[2] / "docs/reference.md"
    assert page.read_text(encoding="utf-8") == reference_page() + "\n", "run `make docs`"
