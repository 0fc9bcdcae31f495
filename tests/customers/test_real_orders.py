"""The examples build from the public files as they are, and their totals match a pandas sum."""

import pandas as pd
import pytest

MARTS = ["marts.customer_products", "marts.customer_product_history"]


def assert_totals(db, lines, starts_on):
    """`lines` has day, customer, product and amount."""
    [(sold, buyers_total)] = db.sql(
        "select sum(amount)::double, sum(buyer_amount)::double from marts.product_sales"
    ).fetchall()
    [(earlier,)] = db.sql(
        "select sum(amount)::double from marts.customer_product_history"
    ).fetchall()
    [(rows, latest)] = db.sql(
        "select count(*), sum(amount)::double from marts.customer_products"
    ).fetchall()
    net = lines[lines.day >= starts_on].groupby(["product", "customer"]).amount.sum().round(4)

    assert sold == pytest.approx(lines.amount.sum(), abs=0.01)
    assert rows == (net > 0).sum()
    assert latest == pytest.approx(net[net > 0].sum(), abs=0.01)
    assert earlier + latest == pytest.approx(buyers_total, abs=0.01)


def test_online_retail(example_project, public_data):
    file = public_data / "customers/online_retail/online_retail.parquet"
    rows = pd.read_parquet(file)
    lines = pd.DataFrame(
        {
            "day": rows.InvoiceDate,
            "customer": rows.CustomerID,
            "product": rows.StockCode,
            "amount": rows.Quantity * rows.UnitPrice,
        }
    )

    assert_totals(example_project("online_retail", file), lines, "2011-09-10")


def test_complete_journey(example_project, public_data):
    folder = public_data / "customers/complete_journey"
    lines = pd.read_parquet(folder / "transactions.parquet").rename(
        columns={
            "transaction_timestamp": "day",
            "household_id": "customer",
            "product_id": "product",
            "sales_value": "amount",
        }
    )

    db = example_project("complete_journey", *folder.iterdir(), select=MARTS)

    assert_totals(db, lines, "2017-10-02")
