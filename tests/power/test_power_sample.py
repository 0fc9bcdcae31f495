"""The marts give back what was planted in the generated sample."""

import pytest

from duckgrove.pipelines.sample import SEED
from duckgrove.pipelines.sample import power as planted


def test_monthly_use_depends_on_neither_meters_nor_billing_interval(sample):
    groups = sample.sql(
        """
        select billing_months, meters > 1, median(kwh_per_month / meters)
        from marts.power_customers
        where tariff_id = 'residential'
        group by all
        """
    ).fetchall()
    assert {group[:2] for group in groups} == {(m, s) for m in (1, 2, 4) for s in (False, True)}
    usual = planted.MONTHLY_KWH_PER_METER["residential"]
    assert [group[2] for group in groups] == pytest.approx([usual] * 6, rel=0.2)


def test_overdue_customers_are_the_planted_late_payers(sample):
    found = sample.sql("select customer_id from marts.power_customers where overdue_amount > 0")
    overdue = {row[0] for row in found.fetchall()}
    late = planted.late_payers(SEED)
    assert len(overdue & late) > 0.75 * len(overdue)
    assert len(overdue & late) > 0.5 * len(late)


def test_attributes_tell_who_is_overdue(sample):
    shares = sample.sql(
        """
        select avg((overdue_amount > 0)::integer)
        from marts.power_customers
        group by case when payment_method = 'cash' then tenure else 'any' end
        order by max(case when payment_method = 'cash' then tenure else 'any' end)
        """
    ).fetchall()
    (other,), (cash_owner,), (cash_tenant,) = shares
    assert cash_tenant > 2 * cash_owner > 4 * other


def test_the_seed_decides_the_rows():
    assert planted.generate(1, 0.01) == planted.generate(1, 0.01) != planted.generate(2, 0.01)


def test_the_worklist_finds_the_planted_late_payers(sample):
    found = sample.sql("select customer_id from results.arrears_worklist order by rank").fetchall()
    listed = [row[0] for row in found]
    late = planted.late_payers(SEED)
    assert len(late & {*listed[:100]}) >= 90
    assert len(late & {*listed}) > 0.95 * len(late)
    # Others are listed too, when one of their few late bills happens to be overdue.
    assert len(listed) < 1.25 * len(late)


def test_the_comparison_has_the_papers_models_and_their_times(sample):
    found = sample.sql("select model, accuracy, seconds from results.power_model_comparison")
    models = {model: figures for model, *figures in found.fetchall()}
    for name in ("back-propagation", "ID3", "C5.0", "log-free C5.0"):
        accuracy, seconds = models[name]
        assert accuracy > models["most common class"][0]
        assert seconds > 0
    assert models["published rules"][0] > models["same as before"][0]
