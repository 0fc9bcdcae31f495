"""A table reaches Python whole and once, however DuckDB plans the query, and is then let go."""

import gc

import duckdb
import pytest

import duckgrove
from duckgrove.udf import gathering

FIT = "train_regressor('t', 'y', algorithm := 'ridge')"
ROWS = 10_000


@pytest.fixture
def table(db):
    return db.execute(f"create table t as select range % 7 as x, range as y from range({ROWS})")


@pytest.mark.parametrize(
    "query",
    [
        f"select rows_used from {FIT} union all select rows_used from {FIT}",
        f"with m as (from {FIT}) select rows_used from (from m union all from m)",
        f"with m as not materialized (from {FIT}) select rows_used from (from m union all from m)",
        f"""with recursive r(n, used) as (
            select 0, null::bigint union all select n + 1, rows_used from r, {FIT} where n < 2
        ) select used from r where n > 0""",
    ],
)
def test_a_call_that_is_used_twice_has_each_row_once(table, query):
    assert table.sql(query).fetchall() == [(ROWS,), (ROWS,)]


def test_a_prepared_call_reads_the_rows_afresh(table):
    table.execute(f"prepare fit as select rows_used from {FIT}")
    assert table.execute("execute fit").fetchall() == [(ROWS,)]
    table.execute("insert into t from t")
    assert table.execute("execute fit").fetchall() == [(2 * ROWS,)]


def test_the_query_is_run_once(table):
    table.execute("create sequence seen")
    counted = "'(select *, nextval(''seen'') % 2 as z from t)'"
    table.sql(f"from train_regressor({counted}, 'y', algorithm := 'ridge')").fetchall()
    assert table.sql("select nextval('seen')").fetchall() == [(ROWS + 1,)]


def test_many_batches_of_text_and_enums_arrive_whole(db):
    db.execute("""
        create table t as
        select (['b', 'a'][range % 2 + 1])::enum('b', 'a') as k, repeat('x', 60) || range % 3 as x,
            range % 3 as y
        from range(300000)
    """)
    model = "(from train_classifier('t', 'y', group_by := 'k'))".replace("'", "''")
    counts = db.sql(f"from confusion('{model}', 't') order by all").fetchall()
    assert counts == [(k, y, y, 50_000) for k in "ba" for y in range(3)]


def test_an_enums_labels_are_held_once(db, monkeypatch):
    db.execute("""
        create type customer as enum (select 'customer ' || range from range(100000));
        create table t as
        select ('customer ' || range % 3)::customer as x, range % 3 as y from range(100000)
    """)
    sizes, join = [], gathering._Table.join
    monkeypatch.setattr(gathering._Table, "join", lambda t: sizes.append(t.size) or join(t))
    assert db.sql(f"select rows_used from {FIT}").fetchall() == [(100_000,)]
    assert sizes[0] < 100_000 * 20 + gathering._BATCH_BYTES


def test_columns_of_any_type_can_come_along(table):
    table.execute(f"""
        create table model as from {FIT};
        create table wide as select *, union_value(a := x) as u, ['a'::enum('a')] as l, null as n
        from t
    """)
    query = "select metric, round(value, 6) from evaluate('model', '{}') order by all"
    assert table.sql(query.format("wide")).fetchall() == table.sql(query.format("t")).fetchall()


@pytest.mark.parametrize("ending", ["the next call", "the connection's end"])
def test_rows_of_a_query_that_failed_are_let_go(ending):
    db = duckgrove.connect().execute("create table t as select range x, range y from range(9)")
    before = set(gathering._tables)
    failing = "'(select if(range < 50000, range, error(''no'')) y, 1 x from range(60000))'"
    with pytest.raises(duckdb.Error, match="no"):
        db.sql(f"from train_regressor({failing}, 'y')").fetchall()
    assert set(gathering._tables) - before
    if ending == "the next call":
        db.sql(f"from {FIT}").fetchall()
    else:
        del db
        gc.collect()
    assert not set(gathering._tables) - before


@pytest.mark.parametrize("call", [FIT, "predict('model', 't')"])
def test_a_correlated_call_is_refused_and_the_way_out_works(table, call):
    table.execute(f"create table model as from {FIT}")
    query = (
        "select (select count(*) > 0 from {} as f where f::text > n::text) from range(2) as r(n)"
    )
    with pytest.raises(duckdb.Error, match="inside a correlated subquery"):
        table.sql(query.format(call)).fetchall()
    assert table.sql(f"with c as (from {call}) {query.format('c')}").fetchall() == [(True,)] * 2
