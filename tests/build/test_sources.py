import pyarrow as pa
import pytest

from duckgrove.errors import GroveError

TOML = "duckgrove.toml"


def total(db):
    return db.sql("select total from marts.total").fetchall()[0][0]


def test_names_match_in_any_case_or_spacing_and_further_columns_are_kept(shop):
    text = "AMOUNT, Paid On ,Outlet,Till No\n1.5,2020-01-01,17850.0,4\n,2020-01-02,,5\n"
    db = shop({"raw/till.csv": None, "raw/Till.csv": text})
    rows = db.sql('select amount::double, outlet, "Till No" from sources.till').fetchall()
    assert rows == [(1.5, "17850", 4), (None, None, 5)]


def test_ids_that_look_like_one_number_stay_apart(shop):
    db = shop({"raw/till.csv": "paid_on,amount,outlet\n2020-01-01,1,1.1\n2020-01-01,1,1.10\n"})
    assert db.sql("select outlet from sources.till").fetchall() == [("1.1",), ("1.10",)]


def test_a_slip_in_an_optional_file_or_header_is_pointed_out(shop):
    shop({"raw/staf.csv": "heads\n1\n", "raw/till.csv": "paid_on,amount,outlets\n2020-01-01,1,a\n"})
    warnings = " ".join(shop.outcome.warnings)
    assert "raw/staf.csv holds staff" in warnings
    assert 'outlet = "outlets"' in warnings


def test_renames_and_queries(shop):
    renames = '[sources.till]\nfile = "my export.csv"\ncolumns = {paid_on = "日期", amount = "net"}'
    db = shop({"raw/my export.csv": "日期,Net,amount\n2020-01-01,7,9\n", TOML: renames})
    assert db.sql("select amount, amount_in_file from sources.till").fetchall() == [(7, 9)]
    query = """[sources.till]\nquery = 'select 日期 as paid_on, amount from raw."my export";'"""
    assert total(shop({TOML: query})) == 9
    assert total(shop({"raw/my export.csv": "日期,amount\n2020-01-01,11\n"})) == 11


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"raw/till.csv": "paid_on,amuont\n2020-01-01,1\n"}, "'till'.*'amount'.*nearest.*'amuont'"),
        ({"raw/till.csv": "paid_on,amount\n2020-01-01,1\n2020-01-01,ten\n"}, "amount.*'ten'"),
        ({"raw/staff.csv": "heads\n2.75\n"}, "staff.*'2.75' is not a whole number"),
        ({"raw/till.csv": "paid_on,amount\n"}, "no rows"),
        ({"raw/till.parquet": pa.table({"a": [1]})}, "till.csv and raw/till.parquet"),
        ({TOML: "[shop]\nlable = 'x'"}, r"\[shop\].*Did you mean 'label'"),
        ({TOML: "[shop]\nas_of = 'soon'"}, "as_of = 'soon'"),
        ({TOML: "\n[shop"}, "duckgrove.toml"),
        ({TOML: "files = 1"}, "under a heading"),
        ({TOML: "[sources.staff]\nquery = 'from sources.till'"}, "not a file in raw/"),
        ({TOML: "[sources.til]"}, "Did you mean 'till'"),
        ({TOML: "[sources.till]\nfile = 'tills'"}, "Unknown file 'tills'"),
        ({TOML: "[sources.till]\nquery = 'select nope from raw.till'"}, r"sources.till\].*nope"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_published(shop, files, message):
    with pytest.raises(GroveError, match=message):
        shop(files)
    assert not (shop.folder / "warehouse.duckdb").exists()


def test_a_source_that_is_gone_or_empty_wipes_nothing_unless_asked(shop):
    shop({"raw/staff.csv": "heads\n2\n"})
    for text in ("paid_on,amount\n", None):
        with pytest.raises(GroveError, match="--drop-missing"):
            shop({"raw/till.csv": text})
        assert total(shop.connect()) == 30
    shop(drop_missing=True)
    assert "marts.total" in shop.outcome.removed
    assert shop.outcome.skipped == {"shop": "raw/ has no till"}


def test_meta_records_files_and_rejected_rows(shop):
    text = "paid_on,amount\n2020-01-01,1\n2020-01-02,2,3\n2020-01-03,4\n"
    db = shop({"raw/till.csv": text, TOML: "[files.till]\nbad_rows = 'skip'"})
    files = db.sql(f"select path, row_count, sha256 = sha256('{text}') from meta.source_files")
    assert files.fetchall() == [("raw/till.csv", 2, True)]
    assert db.sql("select line from meta.rejected_rows").fetchall() == [(3,)]
    assert any("1 row left out" in warning for warning in shop.outcome.warnings)


def test_the_sample_is_labelled_and_never_mixes_with_or_replaces_real_data(shop):
    origin = "select is_generated from meta.builds order by build_id desc limit 1"
    db = shop({"raw/till.csv": None})
    assert (total(db), db.sql(origin).fetchall()) == (999, [(True,)])
    assert not list((shop.folder / "raw").iterdir())
    shop()
    assert not shop.outcome.built
    db = shop({"raw/other.csv": "a\n1\n"}, select="other")
    assert db.sql("select table_name from meta.tables").fetchall() == [("raw.other",)]
    assert db.sql(origin).fetchall() == [(False,)]
    with pytest.raises(GroveError, match="built from real"):
        shop({"raw/other.csv": None})


@pytest.mark.parametrize("select", [None, "shop"])
@pytest.mark.parametrize(
    "files",
    [
        {"raw/till.csv": ""},
        {"raw/till.csv": None, "raw/till/notes.pdf": "x"},
        {"raw/staff.csv": None},
        {"raw/staff.csv": "heads\n"},
        {TOML: "[sources.till]\nquery = 'from raw.till where false'"},
    ],
)
def test_no_way_of_losing_a_source_wipes_its_tables(shop, files, select):
    shop({"raw/staff.csv": "heads\n2\n"})
    with pytest.raises(GroveError):
        shop(files, select)
    assert shop.connect().sql("select total, heads from marts.total, sources.staff").fetchall() == [
        (30, 2)
    ]


def test_a_file_that_a_view_reads_is_not_given_up_and_a_shrunken_one_is_pointed_out(shop):
    shop({"raw/notes.csv": "x\n1\n2\n3\n"})
    shop.connect(read_only=False).execute("create view mine as from raw.notes")
    with pytest.raises(GroveError, match=r"your main\.mine reads it"):
        shop({"raw/notes.csv": None})
    shop({"raw/notes.csv": "x\n1\n"})
    assert "shrank from 3 rows to 1" in " ".join(shop.outcome.warnings)
