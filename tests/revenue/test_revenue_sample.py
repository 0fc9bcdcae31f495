"""The mart gives back what was planted in the generated sample."""

import numpy as np
import pytest

from duckgrove.pipelines.sample import revenue as planted


def test_weekday_weather_and_holiday_effects(sample):
    rows = sample.sql(
        "select ln(visits), weekday, condition in ('小雨', '小雪'), is_holiday"
        " from marts.daily_revenue where outlet = 'North Canteen'"
    ).fetchall()
    log_visits, weekday, is_wet, is_holiday = np.array(rows, dtype=float).T
    design = np.column_stack([np.eye(7)[weekday.astype(int) - 1], is_wet, is_holiday])
    effects = np.exp(np.linalg.lstsq(design, log_visits, rcond=None)[0])
    assert effects[:7] / effects[0] == pytest.approx(planted.WEEKDAY_EFFECT, abs=0.04)
    assert effects[7:] == pytest.approx([planted.WET_EFFECT, planted.HOLIDAY_EFFECT], abs=0.03)


def test_gender_and_stock_shares(sample):
    female = sample.sql(
        "select outlet, sum(female_visits) / sum(visits) from marts.daily_revenue group by outlet"
    ).fetchall()
    assert dict(female) == pytest.approx(planted.FEMALE_SHARE, abs=0.01)
    shares = sample.sql(
        "select sum(columns('^stock_')) / sum(revenue) from marts.daily_revenue"
    ).fetchall()[0]
    expected = list(planted.STOCK_SHARE.values())
    assert shares == pytest.approx([*expected, 0, sum(expected)], rel=0.02)


def test_closed_days_have_no_row(sample):
    assert sample.sql(
        f"""
        select
            count(*) filter (outlet = '{planted.SHUT_ON_SUNDAYS}' and weekday = 7),
            count(*) filter (strftime(day, '%m-%d') = '02-01'),
            max(day) filter (outlet = '{planted.DORMANT_OUTLET}') + 1,
            max(day),
        from marts.daily_revenue
        """
    ).fetchall() == [(0, 0, planted.DORMANT_FROM.item(), planted.LAST_DAY.item())]


def test_the_seed_decides_the_rows():
    assert planted.generate(1, 0.01) == planted.generate(1, 0.01) != planted.generate(2, 0.01)
