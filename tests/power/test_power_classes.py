"""Labels, rules and the worklist, on small generated and written-out accounts."""

from datetime import date

import duckdb
import pytest

from duckgrove.errors import GroveError
from duckgrove.pipelines.sample import power as planted

CUT_OFF = date(2026, 6, 30)


def generated(**queries):
    """Return a small sample's files, with some sources rewritten by a query or dropped by None."""
    with duckdb.connect() as db:
        tables = planted.generate(5, 0.2)
        for name, table in tables.items():
            db.register(name, table)
        return {
            f"raw/{name}.parquet": query and db.sql(query).to_arrow_table()
            for name, query in ({name: f"from {name}" for name in tables} | queries).items()
        }


def rows(db, query):
    return db.sql(query).fetchall()


def assert_conditions_select_the_rules_customers(db):
    for rule_id, condition in rows(db, "select rule_id, condition from results.power_rules"):
        assert rows(
            db, f"select customer_id from marts.power_customers where {condition} order by all"
        ) == rows(db, f"select customer_id from results.power_classes where rule_id = {rule_id}")


def test_nothing_after_the_cut_off_reaches_a_feature(build_project):
    # Tariffs come from the bills and periods from their dates. One customer's first bill is the
    # last before the cut-off, so that only a later bill could tell its period.
    sales = f"""
        select * exclude (months_covered), 'T' || meter_id % 3 as tariff_id, kwh % 7 as reading_code
        from power_sales
        where customer_id <> 'P100001' or billed_on > date '{CUT_OFF}' - 60
        union all by name
        select 'P100001' as customer_id, date '{CUT_OFF}' as billed_on, 90 as kwh, 9 as amount,
            1 as meter_id
    """
    customers = "select * exclude (tariff_id), date '{}' as cut_off_on from power_customers"

    def features(**queries):
        settings = {"duckgrove.toml": "[power]\nas_of = 2026-12-31"}
        db = build_project(generated(**queries) | settings, "staging.power_examples")
        assert rows(db, "select predicts, cut_off from staging.power_target") == [
            ("arrears", CUT_OFF)
        ]
        by_day = "from staging.power_features where known_on {} '2026-06-30' order by all"
        return rows(db, by_day.format("=")), rows(db, by_day.format(">"))

    then, now = features(power_sales=sales, power_customers=customers.format("2026-07-01"))
    changed_then, changed_now = features(
        power_customers=customers.format("2026-08-01"),
        power_sales=f"""
            from ({sales}) where billed_on <= '{CUT_OFF}'
            union all by name
            select customer_id, meter_id, date '2026-11-01' as billed_on, 9999 as kwh,
                unnest([5000, -70]) as amount, 'new' as tariff_id, 99 as reading_code
            from (select distinct customer_id, meter_id from ({sales}))
        """,
        power_payments=f"""
            select * replace (if(paid_on > '{CUT_OFF}', amount / 9, amount) as amount)
            from power_payments
        """,
    )
    assert len(then) == 400
    assert changed_then == then
    assert not set(changed_now) & set(now)


def test_a_class_is_learned_and_not_from_its_own_name(build_project):
    customers = """
        select
            * replace (if(age % 10 = 0, null, age) as age),
            case
                when customer_id = 'P100002' then 'rare'
                when customer_id like '%7' then null
                when age % 10 = 0 then '无'
                when occupation = 'farmer' then 'O''Neil'
                when age > 60 then 'old'
                else 'young'
            end as class,
            'the ' || class as "class ""name"" (元)",
            age > 200 as is_ancient,
            null as nothing,
        from power_customers
    """
    db = build_project(generated(power_customers=customers))
    assert rows(
        db,
        "select predicts, beats_baseline, classes_not_learned, left_out, accuracy > 0.97"
        " from results.power_model_status",
    ) == [("class", True, "rare", 'class "name" (元)', True)]
    assert rows(
        db,
        "select count(*), count(rule_id), count(probability), count(*) - count(known_class)"
        " from results.power_classes",
    ) == [(400, 400, 400, 40)]
    worded = rows(db, "select class from results.power_rules where rule like '%age is unknown%'")
    assert set(worded) == {("无",)}
    assert_conditions_select_the_rules_customers(db)
    assert rows(db, "select sum(kwh), sum(amount) from results.power_sales_summary") == rows(
        db, "select sum(kwh), sum(amount) from sources.power_sales"
    )
    assert rows(db, "select sum(kwh) from results.power_sales_summary where class = 'rare'") == (
        rows(db, "select sum(kwh) from sources.power_sales where customer_id = 'P100002'")
    )


def test_one_class_and_no_payments_give_next_years_band(build_project):
    files = generated(
        power_customers="select *, 'all' as class from power_customers",
        power_payments=None,
        tariffs=None,
        regions=None,
    )
    db = build_project(files | {"duckgrove.toml": "[power]\nmax_rules = 6"})
    [(predicts, months, accuracy)] = rows(
        db, "select predicts, months_ahead, accuracy from results.power_model_status"
    )
    assert (predicts, months) == ("consumption_band", 12)
    assert accuracy > 0.7
    assert len(rows(db, "from results.power_rules")) <= 6
    assert_conditions_select_the_rules_customers(db)
    assert not rows(db, "from duckdb_tables() where table_name = 'arrears_worklist'")

    with pytest.raises(GroveError, match="ocupation"):
        build_project({"duckgrove.toml": "[power]\nignore_attributes = ['ocupation']"})


def test_a_worklist_worked_by_hand(build_project):
    bills = "".join(
        f"{customer},2026-0{month}-01,10,100,2026-0{month}-10\n"
        for customer in ("prompt", "slow", "stopped", "rounds")
        for month in (1, 2, 3, 4)
    )
    paid = {"prompt": (17, 100), "slow": (18, 100), "rounds": (10, 99.5)}
    payments = "".join(
        f"{customer},2026-0{month}-{day},{amount}\n"
        for customer, (day, amount) in paid.items()
        for month in (1, 2, 3, 4)
    )
    db = build_project(
        {
            "raw/power_customers.csv": "customer_id\nprompt\nslow\nstopped\nrounds\n",
            "raw/power_sales.csv": f"customer_id,billed_on,kwh,amount,due_on\n{bills}",
            "raw/power_payments.csv": "customer_id,paid_on,amount\n"
            f"{payments}stopped,2026-01-05,200\n",
            "duckgrove.toml": "[power]\nas_of = 2026-04-30",
        }
    )
    # Six of sixteen bills were late, so the chances are (2 + 0.375) / 5, (4 + 0.375) / 5 and so on.
    assert rows(
        db,
        "select customer_id, money_at_risk::double, days_overdue from results.arrears_worklist"
        " order by rank",
    ) == [("stopped", 247.5, 51), ("slow", 87.5, None), ("rounds", 9.5, 20)]
    assert rows(db, "select reason from results.arrears_worklist where rank = 1") == [
        ("200.00 overdue for up to 51 days; late with 2 of 4 recent bills; next bill about 100.00",)
    ]
    [(verdict,)] = rows(db, "select verdict from results.power_model_status")
    assert "untested" in verdict


def test_season_and_trend_worked_by_hand_and_nothing_to_learn(build_project):
    # Four months a bill. The summer bills cover May to August, so all of June to August.
    use = {"2025-04": 400, "2025-08": 800, "2025-12": 400}
    use |= {"2026-04": 600, "2026-08": 1200, "2026-12": 600}
    db = build_project(
        {
            "raw/power_customers.csv": "customer_id\nonly\n",
            "raw/power_sales.csv": "customer_id,billed_on,kwh\n"
            + "".join(f"only,{month}-20,{kwh}\n" for month, kwh in use.items()),
        }
    )
    assert rows(
        db, "select kwh_trend, jun_aug_ratio, dec_feb_ratio from marts.power_customers"
    ) == [(0.5, 1.5, 0.75)]
    [(found, rule)] = rows(db, "select class, rule from results.power_classes")
    assert found is None
    assert rule.startswith("No rules")
    assert not rows(db, "from results.power_rules")
    assert rows(db, "select class, sum(kwh) from results.power_sales_summary group by all") == [
        ("unknown", 4000)
    ]
