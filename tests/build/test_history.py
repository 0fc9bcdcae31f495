from datetime import date, timedelta

import pytest

from duckgrove.errors import GroveError
from duckgrove.pipelines.steps import PACKAGED_SQL

TOML = "duckgrove.toml"
KEEP_TWO = '[build]\nhistory = 2\nhistory_of = ["marts.total"]'
VERSIONS = "select build_id, as_of, total from history.marts_total order by build_id"


def till(day, amount):
    return {"raw/till.csv": f"paid_on,amount\n2020-01-{day:02},{amount}\n"}


def test_it_keeps_the_latest_versions_and_a_repeat_adds_none(shop, run):
    shop(till(1, 10) | {TOML: KEEP_TWO})
    shop(till(2, 20), select="marts.total")
    first_two = [(1, date(2020, 1, 1), 10), (2, date(2020, 1, 2), 20)]
    assert shop(full=True).sql(VERSIONS).fetchall() == first_two
    assert shop(till(4, 40)).sql(VERSIONS).fetchall() == [first_two[1], (4, date(2020, 1, 4), 40)]
    assert "Stale" not in run("status").output
    run("rollback")
    assert shop.connect().sql(VERSIONS).fetchall() == first_two
    assert [row[2] for row in shop(till(5, 50)).sql(VERSIONS).fetchall()] == [20, 50]


def test_it_outlives_its_source_and_step_but_not_the_sample(shop):
    shop({"raw/till.csv": None, TOML: KEEP_TWO})
    real = [(2, date(2020, 1, 1), 10)]
    assert shop(till(1, 10) | {"raw/other.csv": "x\n1\n"}).sql(VERSIONS).fetchall() == real
    assert shop({"raw/till.csv": None}, drop_missing=True).sql(VERSIONS).fetchall() == real
    assert shop({TOML: None}).sql(VERSIONS).fetchall() == real


def test_zero_turns_it_off(shop):
    shop({TOML: KEEP_TWO, "sql/history/best.sql": "select max(total) from history.marts_total"})
    db = shop({TOML: KEEP_TWO.replace("2", "0")})
    assert db.sql("from duckdb_tables() where schema_name = 'history'").fetchall() == []


def test_older_versions_keep_their_values_when_columns_change(shop):
    step = "sql/models/m.sql"
    shop({step: "select 1 as a, 'x' as b, date '2020-01-01' as c, 9 as build_id"})
    db = shop({step: "select 1.5::double as a, [2] as c, true as d"})
    rows = db.sql("select a, b, c_before_build_2, c, d, build_id_in_step from history.models_m")
    assert rows.fetchall() == [
        (1.0, "x", date(2020, 1, 1), None, None, 9),
        (1.5, None, None, [2], True, None),
    ]


def test_an_earlier_model_still_scores(shop):
    train = "from train_classifier('(select range as x, {} as y from range(9))', 'y', 'id3')"
    shop({"sql/models/m.sql": train.format(7)})
    db = shop({"sql/models/m.sql": train.format(8)})
    for build_id, label in ((1, 7), (2, 8)):
        model = f"'(from history.models_m where build_id = {build_id})'"
        for call in (f"predict({model}, '(select 1 as x)')", f"rules({model})"):
            assert db.sql(f"select prediction from {call}").fetchall() == [(label,)]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({TOML: KEEP_TWO, "sql/marts/m.sql": "from history.marts_total"}, "Move it to sql/history"),
        ({TOML: '[build]\nhistory_of = ["marts.totl"]'}, "Did you mean 'marts.total'"),
    ],
)
def test_a_mistake_is_named(shop, files, message):
    with pytest.raises(GroveError, match=message):
        shop(files)


def packaged(path):
    return {f"sql/history/{path.split('/')[-1]}": (PACKAGED_SQL / path).read_text()}


def test_class_changes_compare_the_two_latest_versions(shop):
    files = packaged("power/history/power_class_changes.sql")
    files |= packaged("customers/history/customer_class_changes.sql")
    files["sql/macros.sql"] = PACKAGED_SQL / "macros.sql"
    files[TOML] = '[build]\nhistory_of = ["results.power_classes", "results.customer_classes"]'
    for classes in (["a", "a", "a"], ["b", "a", "a"], ["b", "c", "a", "new"]):
        rows = f"""select unnest({classes}) as class, generate_subscripts({classes}, 1) as customer_id,
            1 as probability, '' as rule, 1 as product_id, '' as product_name, '' as importance_tier"""
        db = shop(files | {f"sql/results/{n}_classes.sql": rows for n in ("power", "customer")})
    for name in ("power", "customer"):
        changes = f"select customer_id, previous_class, class from history.{name}_class_changes"
        assert db.sql(changes).fetchall() == [(2, "a", "c")]


def test_a_past_forecast_stands_beside_what_followed(build_project):
    def sales(days):
        lines = (
            f"{date(2024, 1, 1) + timedelta(n)} 12:00,{100 + (n > 9) * 50}" for n in range(days)
        )
        return {"raw/sales.csv": "\n".join(["paid_at,amount", *lines])}

    build_project(sales(10), select="revenue_forecast_outcomes")
    db = build_project(sales(12), select="revenue_forecast_outcomes")
    rows = db.sql(
        """select days_ahead, forecast, actual, error from history.revenue_forecast_outcomes
        where as_of = '2024-01-10' order by day limit 3"""
    )
    assert rows.fetchall() == [(1, 100, 150, -50), (2, 100, 150, -50), (3, 100, None, None)]
