"""Faults in files and settings: all are named at once, and none passes in silence."""

import pytest

from duckgrove.errors import GroveError

TILL = "paid_on,amount\n2020-02-01,5\n"


def test_check_lists_every_problem_and_builds_nothing(shop, run):
    shop.write(
        {
            "duckgrove.toml": "[shop]\nlabl = 'x'\nas_of = 20200101\n[shoq]\n",
            "raw/till.csv": "paid_on,amount\nsoon,much\n",
            "raw/staff.csv": "people\n1\n",
            "raw/other.csv": "day,n\n01/02/2019,1\n",
        }
    )
    result = run("check")
    assert result.exit_code == 1
    for part in ("7 problems", "'labl'", "as_of", "'shoq'", "'soon'", "'much'", "'heads'"):
        assert part in result.output
    assert 'under [files."other"]' in result.output
    assert not [*shop.folder.glob("*.duckdb"), *shop.folder.glob(".build-*")]


def test_check_runs_the_checks_on_sources_and_leaves_the_warehouse(shop, run):
    shop()
    before = (shop.folder / "warehouse.duckdb").read_bytes()
    shop.write({"raw/till.csv": TILL})
    result = run("check")
    assert (result.exit_code, "raw.till: 1 row" in result.output) == (0, True)
    shop.write(
        {"sql/checks/small.sql": "-- Too small.\nfrom {{ source('till') }} where amount < 9"}
    )
    assert "Too small." in run("check").output
    assert (shop.folder / "warehouse.duckdb").read_bytes() == before


def test_other_headers_come_from_an_editable_table(shop):
    total = "select total from marts.total"
    assert shop({"raw/till.csv": "日期,金额（元）\n2020-01-01,7\n"}).sql(total).fetchall() == [(7,)]
    with pytest.raises(GroveError, match="both '金额' and '消费金额'"):
        shop({"raw/till.csv": "日期,金额,消费金额,Betrag\n2020-01-01,7,8,9\n"})
    edited = shop({"duckgrove.toml": "[headers]\namount = ['betrag']"})
    assert edited.sql(total).fetchall() == [(9,)]


@pytest.mark.parametrize(
    ("path", "warning"),
    [
        ("raw/till (1).csv", "raw/till (1).csv is not counted in till"),
        ("raw/Till Feb 2020.csv", "in the folder raw/till/"),
        ("staff.csv", "staff.csv was not loaded"),
    ],
)
def test_an_export_that_feeds_nothing_is_pointed_out(shop, path, warning):
    shop({path: TILL, "raw/till_targets.csv": TILL})
    [found] = [text for text in shop.outcome.warnings if "is old" not in text]
    assert warning in found
    assert "targets" not in found


def test_an_applications_macros_call_the_shared_ones_and_are_not_replaced_by_them(shop):
    db = shop(
        {
            "sql/macros.sql": "{% macro one() %}1{% endmacro %}{% macro two() %}0{% endmacro %}",
            "sql/shop/macros.sql": "{% macro two() %}{{ one() }} + 1{% endmacro %}",
            "sql/shop/marts/n.sql": "select {{ two() }} as n",
        }
    )
    assert db.sql("from marts.n").fetchall() == [(2,)]


def test_options_for_all_files_yield_to_a_files_own(shop):
    db = shop(
        {
            "duckgrove.toml": "[files]\ntimezone = 'Asia/Shanghai'\ndate_order = 'dmy'\n"
            "[files.us]\ndate_order = 'mdy'",
            "raw/till.csv": "paid_on,amount\n2020-01-01T23:00:00Z,1\n",
            "raw/uk.csv": "day,n\n01/02/2019,1\n",
            "raw/us.csv": "day,n\n01/02/2019,1\n",
        }
    )
    found = db.sql(
        "select day(paid_on), month(uk.day), month(us.day) from sources.till, raw.uk, raw.us"
    )
    assert found.fetchall() == [(2, 2, 1)]
