"""What every allocation promises, on random orders."""

import numpy as np
import pyarrow as pa
import pytest


def random_orders(seed):
    """Few distinct amounts, so that many buyers tie, and supplies from none to plenty."""
    rng = np.random.default_rng(seed)
    lines, products = 6000, 30
    order_ids = np.arange(lines)
    quantity = rng.choice([-1, 1, 2, 3, 10], lines, p=[0.05, 0.5, 0.25, 0.15, 0.05])
    return {
        "raw/customers.parquet": pa.table({"customer_id": np.arange(200)}),
        "raw/orders.parquet": pa.table(
            {
                "order_id": order_ids,
                "customer_id": (200 * rng.random(lines) ** 2).astype(int),
                "ordered_on": np.datetime64("2026-01-01") + rng.integers(365, size=lines),
            }
        ),
        "raw/order_lines.parquet": pa.table(
            {
                "order_id": order_ids,
                "product_id": (products * rng.random(lines) ** 3).astype(int),
                "quantity": quantity,
                "amount": quantity * 2.5,
            }
        ),
        "raw/supply.parquet": pa.table(
            {
                "product_id": np.arange(products),
                "quantity": rng.choice([0, 1, 7.5, 40, 333, 10**9], products),
            }
        ),
    }


@pytest.mark.parametrize(("seed", "method"), [(1, "expected_amount"), (2, "pro_rata")])
def test_whole_units_within_supply_and_never_less_for_a_better_customer(
    build_project, seed, method
):
    settings = f'[customers]\nallocation = "{method}"\nreserve_share = 0.25\n'
    db = build_project({**random_orders(seed), "duckgrove.toml": settings})

    allocation = db.sql("select distinct method, typeof(quantity) from results.supply_allocation")
    assert allocation.fetchall() == [(method, "BIGINT")]
    products = db.sql("""
        select floor(supply.quantity), sum(allocation.quantity), count(*), reserve_quantity
        from results.supply_allocation as allocation
        join raw.supply on supply.product_id::varchar = allocation.product_id
        join results.product_demand as demand on demand.product_id = allocation.product_id
        group by allocation.product_id, supply.quantity, reserve_quantity
    """).fetchall()
    assert len(products) == 30
    for supply, allocated, buyers, reserve in products:
        assert allocated + reserve == supply
        assert 0.75 * supply - buyers <= allocated <= 0.75 * supply + 0.5

    [(pairs, unfair)] = db.sql("""
        with buyers as (
            select products.*, allocation.quantity as units,
                list_position(['very small', 'small', 'mid-sized', 'large', 'very large'],
                    customer_size) as size
            from marts.customer_products as products
            join results.supply_allocation as allocation using (product_id, customer_id)
        )
        select count(*), count(*) filter (better.units < worse.units)
        from buyers as better
        join buyers as worse using (product_id, region, product_mix)
        where better.customer_id <> worse.customer_id
            and better.amount >= worse.amount
            and better.order_count >= worse.order_count
            and better.last_ordered_on >= worse.last_ordered_on
            and better.size >= worse.size
            and (better.previous_period = 'bought' or worse.previous_period <> 'bought')
    """).fetchall()
    assert pairs > 1000
    assert unfair == 0


def test_the_method_that_did_better_in_the_backtest_is_used(sample):
    [(better, used)] = sample.sql("""
        select arg_max(method, fill_rate), list(method) filter (is_used)
        from results.allocation_backtest
    """).fetchall()

    assert used == [better]
    assert sample.sql("select distinct method from results.supply_allocation").fetchall() == [
        (better,)
    ]
