"""Public files, as they are, against sums made without duckgrove or DuckDB."""

from datetime import date

import pandas as pd


def test_steg_tunisia(example_project, public_data):
    folder = public_data / "power/steg_tunisia"
    db = example_project("steg_tunisia", *folder.iterdir())
    bills = pd.read_parquet(
        folder / "invoice_test.parquet", filters=[("counter_type", "=", "ELEC")]
    )
    kwh = bills.filter(like="consommation_level").sum(axis=1)
    clients = pd.read_csv(folder / "client_test.csv").client_id
    expected = kwh.groupby(bills.client_id).sum().reindex(clients, fill_value=0).to_dict()

    assert dict(db.sql("select customer_id, kwh from marts.power_customers").fetchall()) == expected
    assert db.sql("select count(*), sum(kwh) from marts.power_sales").fetchall() == [
        (len(bills), sum(expected.values()))
    ]
    assert db.sql("select sum(kwh), max(month) from marts.power_monthly_sales").fetchall() == [
        (sum(expected.values()), date(2019, 9, 1))
    ]
    assert db.sql(
        "select predicts, beats_baseline, classes_not_learned from results.power_model_status"
    ).fetchall() == [("class", True, "12")]
