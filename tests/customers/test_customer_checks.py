"""Slips in the files and settings that would otherwise change the results unseen."""

from datetime import date

import pytest

from duckgrove.errors import GroveError

FILES = {
    "raw/customers.csv": "customer_id,Amount,customer_amount,Score\n1,a,b,5\n2,c,d,6\n",
    "raw/orders.csv": "order_id,customer_id,ordered_on\n1,001,2024-03-01\n2,2,2024-03-02\n",
    "raw/order_lines.csv": "order_id,product_id,quantity,amount\n1,P1,1,5\n2,P2,1,6\n",
    "raw/supply.csv": "product_id,quantity\np1,4\nP2,-3\n",
}


def test_slips_are_reported(build_project):
    settings = "[customers]\nignore_attributes = ['{}']"
    db = build_project(FILES | {"duckgrove.toml": settings.format("score")}, "customer_products")
    assert db.sql("select id, other_id from checks.ids_spelled_differently").fetchall() == [
        ("1", "001"),
        ("p1", "P1"),
    ]
    assert db.sql("from checks.supply_not_in_units").fetchall() == [("P2", -3)]
    columns = db.sql("from marts.customer_products").columns
    assert columns[-2:] == ["customer_customer_Amount", "customer_amount"]
    with pytest.raises(GroveError, match=r"(?s)ignore_attributes.*scor "):
        build_project({"duckgrove.toml": settings.format("scor")})


def test_a_day_whose_every_line_is_doubled_is_reported(build_project):
    lines = "order_id,product_id,quantity,amount\n" + "1,P1,1,5\n2,P2,1,6\n" * 2 + "2,P1,1,5\n"
    db = build_project(FILES | {"raw/order_lines.csv": lines}, "order_lines_repeated")
    assert db.sql("from checks.order_lines_repeated").fetchall() == [(date(2024, 3, 1), 2)]


@pytest.mark.parametrize(
    "table", ["customer_trees", "customer_trial_trees", "customer_backtest_tree"]
)
def test_no_stand_in_tree_is_kept_beside_real_ones(sample, table):
    assert sample.sql(f"select min(tree_id) from models.{table}").fetchall() == [(0,)]


@pytest.mark.parametrize(("buyer", "found"), [("Mu\u0308ller", []), ("7", [("7", "Müller")])])
def test_orders_that_match_no_listed_customer_are_reported(build_project, buyer, found):
    files = {
        "raw/customers.csv": "customer_id,region\nMüller,north\n",
        "raw/orders.csv": f"order_id,customer_id,ordered_on\n1,{buyer},2024-03-01\n",
    }
    db = build_project(FILES | files, "no_buyer_is_listed")
    assert db.sql("from checks.no_buyer_is_listed").fetchall() == found
