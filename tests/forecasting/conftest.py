import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def shop():
    """Return generated days: a weekly pattern, a drifting level, warmth and noise."""

    def make(count=150, seed=0, start="2024-01-01"):
        random = np.random.default_rng(seed)
        day = pd.date_range(start, periods=count)
        warmth = random.normal(15, 5, count)
        level = 200 + np.cumsum(random.normal(0, 2, count))
        pattern = np.array([0, 0, 10, 20, 60, 90, -40])[day.day_of_week]
        value = level + pattern + 4 * warmth + random.normal(0, 6, count)
        return pd.DataFrame({"day": day, "value": value, "warmth": warmth, "visits": value / 9})

    return make


@pytest.fixture
def run(db):
    """Call `forecast` or `backtest` on a frame's `day` and `value`."""

    def call(frame, arguments="", function="forecast"):
        db.register("days", frame)
        return db.sql(
            f"from {function}('days', 'day', 'value', {arguments or 'known := null'})"
        ).df()

    return call
