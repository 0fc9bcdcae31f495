"""Hand-written rows, with the faults that real files have."""

from datetime import date

MARTS = [
    f"marts.power_{name}"
    for name in ("customers", "monthly_sales", "dim_region", "dim_tariff", "dim_time")
]
CUSTOMERS = """customer_id,region_id,tariff_id,class,age,KWH
meters,R1,T1,高,40,a
meters,R1,T1,高,41,
replaced,R2,,,50,b
drifting,R1,T1,,60,c
undated,,T1,,70,d
silent,R1,T9,,80,e
"""
SALES = """customer_id,billed_on,kwh,amount,tariff_id,meter_id,months_covered,due_on,region_id
meters,2026-02-10,400,40,,A,4,2026-03-01,x
meters,2026-02-10,80,8,T2,B,4,2026-03-01,x
meters,2026-12-10,200,20,,A,2,2027-01-01,x
meters,2026-12-10,40,4,T2,B,2,2027-01-01,x
meters,2027-01-10,9999,99,,A,1,,x
replaced,2026-06-15,600,60,T1,C,6,,x
replaced,2026-12-15,600,60,T2,D,6,,x
drifting,2026-01-31,100,10,,E,1,,x
drifting,2026-03-01,100,10,,E,1,,x
drifting,2026-03-31,100,10,,E,1,,x
undated,2026-03-20,100,10,,F,,,x
undated,2026-06-20,200,20,,F,84975,,x
stranger,2026-05-01,70,7,,G,1,,x
stranger,2026-05-01,70,7,,G,1,,x
,2026-05-01,5,1,,H,1,,x
"""
PAYMENTS = """customer_id,paid_on,amount
meters,2026-03-01,30
meters,2027-01-02,18
replaced,2026-07-01,130
"""


def test_untidy_files(build_project):
    db = build_project(
        {
            "raw/power_customers.csv": CUSTOMERS,
            "raw/power_sales.csv": SALES,
            "raw/power_payments.csv": PAYMENTS,
            "raw/regions.csv": "region_id,name,region\nR1,市内,north\nR1,市内,north\n",
            "duckgrove.toml": "[power]\nas_of = 2026-12-31",
        },
        MARTS,
    )

    def rows(query):
        return db.sql(query).fetchall()

    assert not rows("from duckdb_columns() where schema_name = 'marts' and comment is null")

    def customers(columns):
        found = rows(f"select customer_id, {columns} from marts.power_customers")
        return {row[0]: row[1:] for row in found}

    assert customers("meters, bills, kwh, kwh_last_year, kwh_per_month") == {
        # Half of February's bills belong to 2025, and March to October were never billed.
        "meters": (2, 2, 720, 480, 120),
        "replaced": (2, 2, 1200, 1200, 100),
        "drifting": (1, 3, 300, 300, 100),
        "undated": (1, 2, 300, 300, 50),
        "stranger": (1, 1, 140, 140, 140),
        "unknown": (1, 1, 5, 5, 5),
        "silent": (0, 0, 0, 0, None),
    }
    assert customers("kwh_per_month_year_before")["meters"] == (120,)
    accounts = customers("billed_amount, paid_amount, balance, overdue_amount")
    assert accounts["meters"] == (72, 30, 42, 18)
    assert accounts["replaced"] == (120, 130, -10, 0)
    attributes = customers("region_id, tariff_id, class, is_listed, age, customer_kwh")
    assert attributes["meters"] == ("R1", "T1", "高", True, 41, "a")
    assert attributes["replaced"] == ("R2", "T2", None, True, 50, "b")
    assert attributes["stranger"] == ("unknown", "unknown", None, False, None, None)

    assert rows(
        """
        select count(*), sum(kwh), max(bill_region_id)
        from marts.power_sales as sales
        join marts.power_dim_customer using (customer_id)
        join marts.power_dim_region as regions on sales.region_id = regions.region_id
        join marts.power_dim_tariff as tariffs on sales.tariff_id = tariffs.tariff_id
        join marts.power_dim_time on day = billed_on
        """
    ) == [(14, 2665, "x")]
    assert rows("from marts.power_dim_region") == [
        ("R1", "市内", "north"),
        ("R2", "R2", None),
        ("unknown", "unknown", None),
    ]
    assert rows(
        "select month, kwh, amount from marts.power_monthly_sales"
        " where region_id = 'R1' and tariff_id = 'T2' and month < '2026-03-01' order by month"
    ) == [(date(*month, 1), 20, 2) for month in [(2025, 11), (2025, 12), (2026, 1), (2026, 2)]]

    for check, expected in {
        "power_unlisted_customers": ["stranger", "unknown"],
        "power_conflicting_customers": ["meters"],
        "power_repeated_rows": ["stranger"],
        "power_impossible_periods": ["undated"],
        "power_incomplete_rows": [None],
    }.items():
        found = rows(f"select customer_id from checks.{check} order by all")
        assert [row[0] for row in found] == expected, check


def test_quarterly_bills_with_only_the_required_columns(build_project):
    db = build_project(
        {
            "raw/power_customers.csv": "customer_id\n007\n",
            "raw/power_sales.csv": "customer_id,billed_on,kwh\n"
            "007,2026-03-31,100\n007,2026-06-30,230\n007,2026-06-30,-30\n",
        },
        MARTS,
    )
    assert db.sql(
        "select customer_id, billing_months, kwh_per_month, meters, billed_amount, overdue_amount"
        " from marts.power_customers"
    ).fetchall() == [("007", 3, 50, None, None, None)]
    months = db.sql("select kwh::text from marts.power_monthly_sales order by month").fetchall()
    assert months[:3] == [("33.3333",), ("33.3334",), ("33.3333",)]


def test_payments_that_start_late_and_stray_dates_are_reported(build_project):
    db = build_project(
        {
            "raw/power_customers.csv": "customer_id\n1\n",
            "raw/power_sales.csv": "customer_id,billed_on,kwh,amount,years_ago\n"
            "1,2024-01-01,1,1,9\n",
            "raw/power_payments.csv": "customer_id,paid_on,amount\n1,2026-01-01,1\n",
        },
        MARTS,
    )
    paid_on = date(2026, 1, 1)
    assert db.sql("from checks.power_payment_history").fetchall() == [(date(2024, 1, 31), paid_on)]
    assert db.sql("from checks.power_stray_dates").fetchall() == [(date(2024, 1, 1), paid_on)]
