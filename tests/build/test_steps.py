import pytest

from duckgrove.errors import GroveError

TWICE = {"sql/results/twice.sql": "select total * 2 as total from {{ ref('total') }}"}
LATE_SALE = {"raw/till.csv": "paid_on,amount\n2020-01-01,10\n2020-01-09,20\n2020-01-02,5\n"}


def rows(db, table):
    return db.sql(f"from {table}").fetchall()


def test_a_late_sale_gives_the_tables_of_a_full_rebuild_even_after_select(shop):
    shop(TWICE)
    assert rows(shop(LATE_SALE, select="total"), "results.twice") == [(60,)]
    assert any("results.twice" in warning for warning in shop.outcome.warnings)
    assert rows(shop(), "results.twice") == [(70,)]
    assert list(shop.outcome.built) == ["results.twice"]
    assert rows(shop(full=True), "results.twice") == [(70,)]
    assert not shop.outcome.unchanged


def test_settings_and_new_code_run_steps_again(shop, monkeypatch):
    shop()
    db = shop({"duckgrove.toml": '[shop]\nas_of = 2020-01-05\nlabel = "O\'Neil <&> {{ 1 }}"'})
    assert db.sql("select total, label from marts.total").fetchall() == [(10, "O'Neil <&> {{ 1 }}")]
    assert list(shop.outcome.built) == ["marts.total"]
    monkeypatch.setattr("duckgrove.pipelines.ledger._code_version", lambda: "next")
    shop()
    assert shop.outcome.built["raw.till"] == "duckgrove changed"


def test_steps_are_replaced_skipped_and_removed(shop):
    shop(TWICE)
    own = "sql/shop/marts/total.sql"
    assert rows(shop({own: "select 1 as total"}), "results.twice") == [(2,)]
    shop({own: "{% if not has_source('staff') %}{{ skip('no staff') }}{% endif %}"})
    assert shop.outcome.skipped == {"marts.total": "no staff", "results.twice": "no staff"}
    assert set(shop.outcome.removed) == {"marts.total", "results.twice"}
    shop({own: None, "sql/marts/a.sql": "from marts.z", "sql/marts/z.sql": "select 1 as x"})
    with pytest.raises(GroveError, match=r"sql/marts/a\.sql"):
        shop({"sql/marts/z.sql": None})


def test_steps_follow_the_users_tables_views_and_macros_and_undo_edits(shop):
    shop()
    shop.connect(read_only=False).execute(
        "create table rates as select 2 as rate; create view rated as from rates;"
        "create macro plus(x) as x + 1"
    )
    step = {"sql/results/r.sql": "select plus(total * rate) as x from marts.total, rated"}
    assert rows(shop(step), "results.r") == [(61,)]
    for change, expected in [
        ("update rates set rate = 3", 91),
        ("create or replace macro plus(x) as x + 2", 92),
        ("update results.r set x = 0", 92),
    ]:
        shop.connect(read_only=False).execute(change)
        assert rows(shop(), "results.r") == [(expected,)]
        assert list(shop.outcome.built) == ["results.r"]


def test_a_step_that_reads_a_file_always_runs(shop):
    shop({"notes.csv": "a\n1\n", "sql/marts/notes.sql": "from 'notes.csv'"})
    assert rows(shop({"notes.csv": "a\n2\n"}), "marts.notes") == [(2,)]


def test_published_tables_are_plain_and_commented(shop):
    step = "select sum(1) as n, null as gap, max(total) as total from {{ ref('total') }}"
    db = shop({"sql/results/r.sql": step})
    described = db.sql(
        "select data_type, comment from duckdb_columns() where table_name = 'r'"
    ).fetchall()
    assert [kind for kind, _ in described[:2]] == ["BIGINT", "VARCHAR"]
    assert described[2][1] == "All the money, summed."
    comment = db.sql("select comment from duckdb_tables() where table_name = 'total'")
    assert comment.fetchall() == [("Takings. Grain: one row.",)]


def test_macros_and_identifiers_are_sql_and_values_are_constants(shop):
    files = {
        "sql/macros.sql": "{% macro below(a, b) %}{{ a }} < {{ b }}{% endmacro %}",
        "sql/marts/m.sql": "select {{ below('a<', \"b'\") }} as x, "
        "{{ ['total', 'label'] | map('identifier') | join(', ') }} from {{ ref('total') }}",
    }
    assert rows(shop(files), "marts.m") == [(True, 30, "shop")]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("{% if false %}\n\n{% endif %}select\n nope\nfrom {{ ref('total') }}", ", line 4: .*nope"),
        ("select 1\nfrom from x", ", line 2: .*syntax"),
        ("\nfrom {{ ref('totl') }}", ", line 2: .*Did you mean 'total'"),
        ("\n\n{% if %}", ", line 3: "),
        ("from {{ ref('bad') }}", " depends on itself"),
        ("select 1; drop table marts.total", ": Write exactly one query"),
        ("select [1] as xs", ": column 'xs' .*BI tools"),
        ("select {'a': 1} as s", ": column 's' .*BI tools"),
        ("select 1e30::hugeint as n", ": column 'n' .*too large"),
    ],
)
def test_an_error_names_the_file_and_line(shop, sql, message):
    with pytest.raises(GroveError, match=rf"^sql/results/bad\.sql{message}"):
        shop({"sql/results/bad.sql": sql})


def test_a_changed_check_runs_again_and_its_rows_outlive_a_failed_build(shop, run):
    check = "-- Too dear.\n-- severity: %s\nfrom {{ source('till') }} where amount > %d"
    shop({"sql/checks/dear.sql": check % ("warn", 99)})
    assert len(rows(shop({"sql/checks/dear.sql": check % ("warn", 0)}), "checks.dear")) == 2
    assert list(shop.outcome.built) == ["checks.dear"]
    assert "Warning: Too dear. (2 rows in checks.dear)" in run("build").output

    shop.write(LATE_SALE | {"sql/checks/dear.sql": check % ("fail", 15)})
    failed = run("build")
    assert failed.exit_code == 1
    assert "Too dear. (1 row" in failed.output
    kept = run("sql", "--failed", "--format=csv", "select paid_on from checks.dear")
    assert kept.output == "paid_on\n2020-01-09\n"
    assert rows(shop.connect(), "marts.total")[0][0] == 30
    shop({"sql/checks/dear.sql": None})
    assert not (shop.folder / "failed_checks.duckdb").exists()


def test_a_selected_result_meets_a_check_that_reads_other_tables_too(shop):
    files = TWICE | {
        "sql/marts/cap.sql": "select 50 as cap",
        "sql/checks/under_cap.sql": "-- Over the cap.\nfrom results.twice, marts.cap where total > cap",
    }
    with pytest.raises(GroveError, match="Over the cap"):
        shop(files, select="results.twice")
