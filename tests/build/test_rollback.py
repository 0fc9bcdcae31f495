import pytest

SECOND = {"raw/till.csv": "paid_on,amount\n2020-01-01,5\n", "sql/marts/new.sql": "select 1 as x"}
CATALOGUE = """select schema_name, table_name, tables.comment, column_name, data_type, columns.comment
from duckdb_tables() as tables inner join duckdb_columns() as columns using (schema_name, table_name)
where schema_name <> 'main' order by all"""


def contents(db):
    columns = db.sql(CATALOGUE).fetchall()
    return columns, {c[:2]: db.sql(f"from {c[0]}.{c[1]}").fetchall() for c in columns}


def test_it_restores_the_build_and_keeps_what_the_user_made_since(shop, run):
    first = contents(shop({"sql/models/old.sql": "select {'a': [1]} as x"}))
    shop.connect(read_only=False).execute("create table gone as select 1")
    second = contents(shop(SECOND | {"sql/models/old.sql": None}))
    shop.connect(read_only=False).execute(
        "drop table gone; create table mine as select 2 as x; create macro one() as 1;"
        "create view seen as select total + x + one() from marts.total, mine"
    )
    assert "Restored build 1" in run("rollback").output
    db = shop.connect()
    assert contents(db) == first
    assert db.sql("from seen").fetchall() == [(33,)]
    assert db.sql("show tables").fetchall() == [("mine",), ("seen",)]

    assert "rolled back already" in run("rollback").output
    assert "Restored build 2" in run("rollback", "--undo").output
    assert contents(shop.connect()) == second
    run("rollback")
    assert shop().sql("from seen").fetchall() == [(8,)]
    assert "no rollback to undo" in run("rollback", "--undo").output


@pytest.mark.parametrize("edit", ["delete from marts.total", "drop table marts.total"])
def test_it_undoes_an_edit_to_a_table_that_both_builds_share(shop, run, edit):
    first = contents(shop())
    shop({"sql/marts/new.sql": "select 1 as x"})
    shop.connect(read_only=False).execute(edit)
    shop.close()
    run("rollback")
    assert contents(shop.connect()) == first


def test_it_never_overwrites_a_table_that_the_user_made_since(shop, run):
    shop({"sql/marts/old.sql": "select 1 as x"})
    shop({"sql/marts/old.sql": None})
    shop.connect(read_only=False).execute("create table marts.old as select 7")
    assert "overwrite your own marts.old" in run("rollback").output
    assert shop.connect().sql("from marts.old").fetchall() == [(7,)]


@pytest.mark.parametrize("past", ["none", "the sample", "another warehouse"])
def test_it_refuses_without_an_earlier_build_of_the_same_data(shop, run, past):
    assert "has not been built" in run("rollback").output
    if past != "none":
        shop({"raw/till.csv": None} if past == "the sample" else {})
    if past == "another warehouse":
        shop(full=True)
        shop.close()
        (shop.folder / "warehouse.duckdb").unlink()
    shop(SECOND)
    assert run("rollback").exit_code == 1
    assert shop.connect().sql("select total from marts.total").fetchall() == [(5,)]
