import random

import duckdb
import pytest


def bins(db, values, extra=""):
    query = f"select bin, bin_low, bin_high from discretize($$(select unnest({values}) x)$$, 'x'{extra})"
    return db.sql(query).fetchall()


def test_equal_amounts_share_a_bin(db):
    assert (
        bins(db, [100, 100, 900, 100, 100])
        == [(1, 100, 100)] * 2 + [(2, 900, 900)] + [(1, 100, 100)] * 2
    )


def test_distinct_values_are_dealt_as_ntile_deals_them(db):
    values = random.Random(1).sample(range(1000), 100)
    expected = [sorted(values).index(value) // 20 + 1 for value in values]
    assert [row[0] for row in bins(db, values)] == expected


@pytest.mark.parametrize("seed", range(5))
def test_bins_rise_with_the_value_and_leave_no_gap(db, seed):
    draw = random.Random(seed)
    values = [int(draw.paretovariate(1)) for _ in range(80)]
    found = sorted(zip(values, bins(db, values), strict=True))
    numbers = [number for _, (number, _, _) in found]
    assert numbers == sorted(numbers) and set(numbers) == set(range(1, max(numbers) + 1))
    assert max(numbers) <= 5 and all(low <= value <= high for value, (_, low, high) in found)


def test_equal_widths(db):
    assert bins(db, [0, 0.3, 0.59, 0.9], ", bins := 3, method := 'width'") == [
        pytest.approx(row) for row in [(1, 0, 0.3), (2, 0.3, 0.6), (2, 0.3, 0.6), (3, 0.6, 0.9)]
    ]
    assert bins(db, [7, 7], ", method := 'width'") == [(1, 7, 7)] * 2


def test_missing_values_get_no_bin(db):
    assert [row[0] for row in bins(db, "[1, null, 'nan'::double, 2]")] == [1, None, None, 2]


def test_groups_are_binned_apart_and_an_old_bin_is_replaced(db):
    db.execute(
        "create table t as from (values (1, 5, 0), (1, 9, 0), (null, 9, 0), (null, 20, 0)) t(g, x, bin)"
    )
    result = db.sql("from discretize('t', 'x', group_by := ['g'])")
    assert result.columns == ["g", "x", "bin", "bin_low", "bin_high"]
    assert [row[2] for row in result.fetchall()] == [1, 2, 1, 2]


@pytest.mark.parametrize(
    ("extra", "message"),
    [(", bins := 0", "`bins` must be"), (", method := 'quantil'", "'quantile'")],
)
def test_a_wrong_argument_is_named(db, extra, message):
    with pytest.raises(duckdb.Error, match=message):
        bins(db, [1], extra)


@pytest.mark.parametrize(
    ("values", "extra"), [("['9', '10']", ""), ("[date '2026-01-01']", ", method := 'width'")]
)
def test_a_column_of_the_wrong_type_is_named(db, values, extra):
    with pytest.raises(duckdb.Error, match="must hold numbers"):
        bins(db, values, extra)


@pytest.mark.parametrize("rows", [0, 3])
@pytest.mark.parametrize("arguments", ["'spent'", "'shop', group_by := 'spent'"])
def test_a_misspelt_column_is_answered_with_the_nearest(db, rows, arguments):
    db.execute(f"create table t as select range as spend, 1 as shop from range({rows})")
    with pytest.raises(duckdb.Error, match=r"Unknown column 'spent'\. Did you mean 'spend'"):
        db.sql(f"from discretize('t', {arguments})").fetchall()


def test_it_works_inside_a_correlated_subquery(db):
    binned = "discretize('(from range(6))', 'range', bins := 2)"
    query = (
        f"select (select count(*) from {binned} where bin <= n) from range(3) as r(n) order by n"
    )
    assert db.sql(query).fetchall() == [(0,), (3,), (6,)]
