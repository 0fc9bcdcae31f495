"""The marts and the plan on hand-written rows, which are too short a history to learn from."""

from datetime import date
from decimal import Decimal

import pytest

from duckgrove.errors import GroveError

FILES = {
    "raw/customers.csv": """customer_id,address,region,amount
a,北京市海淀区中关村大街1号,,x
b,十堰市郧阳区柳陂镇,,x
c,十堰市张湾区方滩乡沉潭村,,y
d,某某村,Harbour,y
e,??,,y
""",
    "raw/orders.csv": """order_id,customer_id,ordered_on
1,a,2026-04-01
2,b,2026-05-10
3,c,2026-06-30
4,d,2026-06-01
5,e,2026-06-02
6,,2026-06-03
7,e,2026-06-04
8,f,2026-06-05
9,a,2026-03-31
""",
    "raw/order_lines.csv": """order_id,product_id,quantity,amount
1,tea,10,100
2,tea,10,100
3,tea,10,100
4,tea,10,100
5,tea,100,1000
7,tea,-10,100
6,tea,7,70
8,tea,3,30
8,tea,-3,-30
9,tea,5,50
1,pot,1,80
1,urn,1,90
2,pot,1,80
99,tea,1,10
""",
    "raw/products.csv": "product_id,tier\ntea,低档\npot,Premium\nurn,高档\n",
    "raw/supply.csv": "product_id,quantity\ntea,20\ntea,8.9\npot,1\n",
}


def test_a_short_history_gets_bands_regions_and_a_plan(build_project):
    db = build_project(FILES)

    assert db.sql("""
        select customer_id, amount, amount_band, region, product_mix, frequency, customer_amount
        from marts.customer_products where product_id = 'tea' order by customer_id
    """).fetchall() == [
        ("a", 100, "low", "urban", "mostly premium", "once", "x"),
        ("b", 100, "low", "suburban", "mixed", "once", "x"),
        ("c", 100, "low", "rural", "mostly budget", "once", "y"),
        ("d", 100, "low", "Harbour", "mostly budget", "once", "y"),
        ("e", 900, "high", "unknown", "mostly budget", "once", "y"),
    ]
    assert db.sql("""
        select amount_band, band_low, band_high, buyers from marts.amount_bands
        where product_id = 'tea' and period = 0 order by band_number
    """).fetchall() == [("low", 100, 100, 4), ("high", 900, 900, 1)]
    assert db.sql(
        "select customer_id, period, ends_on, amount from marts.customer_product_history"
    ).fetchall() == [("a", 1, date(2026, 3, 31), 50)]

    [(status,)] = db.sql("select distinct status from results.customer_classes").fetchall()
    assert "too short" in status
    assert "2026-01-01" in status
    assert db.sql("from results.customer_rules").fetchall() == []

    # The anonymous 7 of 137 units make a reserve of 1 of the 28. Of the other 27, e is due 18.7
    # and the rest 2.08 each. The one pot cannot go to either of two equal buyers.
    assert db.sql("""
        select product_id, list(quantity order by customer_id) from results.supply_allocation
        group by product_id order by product_id
    """).fetchall() == [("pot", [0, 0]), ("tea", [2, 2, 2, 2, 19])]
    assert db.sql("""
        select product_id, expected_quantity, anonymous_quantity, supply_quantity, reserve_quantity
        from results.product_demand order by product_id
    """).fetchall() == [("pot", 2, 0, 1, 1), ("tea", 137, 7, 28, 1), ("urn", 1, 0, None, None)]
    assert db.sql("select order_id from checks.orders_without_a_customer").fetchall() == [("6",)]
    assert db.sql("select order_id, problem from checks.order_lines_incomplete").fetchall() == [
        ("99", "no dated order")
    ]


def test_calendar_quarters_and_keywords_are_settings(build_project):
    settings = """[customers]
periods = "calendar_quarters"
as_of = 2026-06-10
rural_keywords = ["海淀", "O'Neil"]
"""
    db = build_project({**FILES, "duckgrove.toml": settings}, select=["marts.customer_products"])

    assert db.sql(
        "select customer_id, starts_on, ends_on, amount, region from marts.customer_products"
    ).fetchall() == [("a", date(2026, 1, 1), date(2026, 3, 31), Decimal(50), "rural")]


def test_an_order_id_used_twice_fails_the_build(build_project):
    orders = FILES["raw/orders.csv"] + "1,b,2026-05-05\n"
    with pytest.raises(GroveError, match="orders_with_two_meanings"):
        build_project({**FILES, "raw/orders.csv": orders})
