"""Three generated years of a utility's bills and payments."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

FIRST_MONTH = np.datetime64("2024-01")
LAST_DAY = np.datetime64("2026-12-31")
CUSTOMERS = 2000
DAYS_TO_PAY = 20

# Planted truths.
MONTHLY_KWH_PER_METER = {"residential": 180, "commercial": 900, "industrial": 6000}
PRICE = {"residential": 0.52, "commercial": 0.78, "industrial": 0.64}
SEASONAL_SWING = 0.25  # Use peaks by this much in January and July.
# A late payer is one for all three years. Those who pay cash are the likeliest, tenants above all.
LATE_PAYER_SHARE = {"cash tenant": 0.75, "cash owner": 0.25, "other": 0.03}
LATE_BILL_SHARE = {"late payer": 0.85, "other": 0.02}

_MONTHS = 36
_REGIONS = ("Old Town", "Harbour", "Riverside", "East Hills", "Farmland")
_OCCUPATIONS = ("clerk", "farmer", "retired", "teacher", "trader", "worker")


def generate(seed: int, scale: float = 1.0) -> dict[str, pa.Table]:
    """Return the rows of each source; `scale` multiplies the number of customers."""
    random = np.random.default_rng(seed)
    customers, is_late_payer = _customers(random, scale)
    sales, owner = _sales(random, customers)
    return {
        "power_customers": customers,
        "power_sales": sales,
        "power_payments": _payments(random, sales, owner, is_late_payer),
        "tariffs": pa.table(
            {
                "tariff_id": list(PRICE),
                "name": [tariff.title() for tariff in PRICE],
                "price_per_kwh": list(PRICE.values()),
            }
        ),
        "regions": pa.table({"region_id": np.arange(len(_REGIONS)) + 1, "name": _REGIONS}),
    }


def late_payers(seed: int, scale: float = 1.0) -> set[str]:
    """Return the ids of the planted late payers, whom no source names."""
    customers, is_late_payer = _customers(np.random.default_rng(seed), scale)
    return set(customers["customer_id"].filter(is_late_payer).to_pylist())


def _customers(random: np.random.Generator, scale: float) -> tuple[pa.Table, NDArray[np.bool_]]:
    count = max(round(CUSTOMERS * scale), 1)
    method = random.choice(["direct debit", "online", "cash"], count, p=(0.4, 0.35, 0.25))
    tenure = random.choice(["owner", "tenant"], count, p=(0.6, 0.4))
    risk = np.select(
        [method != "cash", tenure == "tenant"],
        [LATE_PAYER_SHARE["other"], LATE_PAYER_SHARE["cash tenant"]],
        LATE_PAYER_SHARE["cash owner"],
    )
    customers = pa.table(
        {
            "customer_id": np.char.add("P", (100_001 + np.arange(count)).astype(str)),
            "region_id": random.integers(1, len(_REGIONS) + 1, count),
            "tariff_id": random.choice(list(PRICE), count, p=(0.78, 0.18, 0.04)),
            "age": random.integers(20, 85, count),
            "occupation": random.choice(_OCCUPATIONS, count),
            "tenure": tenure,
            "payment_method": method,
        }
    )
    return customers, random.random(count) < risk


def _sales(random: np.random.Generator, customers: pa.Table) -> tuple[pa.Table, NDArray[np.int64]]:
    """Return a row for each meter and bill, and the position of each row's customer."""
    count = customers.num_rows
    tariff = customers["tariff_id"].to_numpy()
    on_tariff = [tariff == name for name in PRICE]
    interval = np.where(tariff == "industrial", 1, random.choice([1, 2, 4], count))
    bill_day = random.integers(0, 28, count)
    meters = random.choice([1, 2, 3], count, p=(0.85, 0.12, 0.03))
    meter_owner = np.repeat(np.arange(count), meters)

    months = np.arange(_MONTHS)
    level = np.select(on_tariff, list(MONTHLY_KWH_PER_METER.values()))
    level = level * random.lognormal(0, 0.45, count)
    trend = np.exp(np.outer(random.normal(0, 0.08, count), months / 12))
    use = (level[:, None] * trend * (1 + SEASONAL_SWING * np.cos(months * np.pi / 3)))[meter_owner]
    use *= random.lognormal(0, 0.12, use.shape)
    readings = np.pad(np.round(use).cumsum(axis=1), ((0, 0), (1, 0)))

    meter, month = np.nonzero((months + 1) % interval[meter_owner, None] == 0)
    owner = meter_owner[meter]
    kwh = readings[meter, month + 1] - readings[meter, month + 1 - interval[owner]]
    billed_on = (FIRST_MONTH + month).astype("datetime64[D]") + bill_day[owner]
    sales = pa.table(
        {
            "customer_id": customers["customer_id"].take(owner),
            "billed_on": billed_on,
            "kwh": kwh.astype(np.int64),
            "amount": np.round(kwh * np.select(on_tariff, list(PRICE.values()))[owner], 2),
            "meter_id": 500_001 + meter,
            "months_covered": interval[owner],
            "due_on": billed_on + DAYS_TO_PAY,
        }
    )
    return sales, owner


def _payments(
    random: np.random.Generator,
    sales: pa.Table,
    owner: NDArray[np.int64],
    is_late_payer: NDArray[np.bool_],
) -> pa.Table:
    """Settle all of a customer's meters in one payment a bill, up to the last day."""
    due_on = sales["due_on"].to_numpy()
    bill_key = owner * 100_000 + due_on.astype(np.int64)
    _, first_row, bill = np.unique(bill_key, return_index=True, return_inverse=True)
    count = first_row.size
    is_late = random.random(count) < np.where(
        is_late_payer[owner[first_row]], LATE_BILL_SHARE["late payer"], LATE_BILL_SHARE["other"]
    )
    delay = np.where(
        is_late, random.integers(15, 120, count), -random.integers(0, DAYS_TO_PAY, count)
    )
    paid_on = due_on[first_row] + delay
    payments = pa.table(
        {
            "customer_id": sales["customer_id"].take(first_row),
            "paid_on": paid_on,
            "amount": np.round(np.bincount(bill, sales["amount"].to_numpy()), 2),
        }
    )
    return payments.filter(paid_on <= LAST_DAY)
