"""Revenue: the forecast, the purchase plan, and their record."""

from typing import Any

from duckgrove.pipelines.report import charts
from duckgrove.pipelines.report.language import Language
from duckgrove.pipelines.report.section import Row, Section, Tables, Trust

_OUTLETS_LISTED = 50
_OUTLETS_DRAWN = 6
_DAYS_BEFORE = 42
# Beating last week's figure is little comfort when both are far out.
_LARGEST_GOOD_ERROR = 0.25


def section(tables: Tables, say: Language) -> Section | None:
    ahead = tables.row("""
        select min(day) as first_day, max(day) as last_day, sum(forecast) as total,
            count(distinct outlet) as outlets
        from results.revenue_forecast
    """)
    if ahead is None:
        return None
    settings = tables.settings("revenue")
    outlets = tables.rows(
        "from results.revenue_outlets order by forecast_total desc nulls last, outlet",
        limit=_OUTLETS_LISTED,
    )
    purchases = tables.rows("""
        select category, sum(expected_amount) as expected, sum(safety_margin) as margin,
            sum(amount) as amount
        from results.purchase_plan
        group by category
        order by amount desc, category
    """)
    models = tables.groups("protocol", "from results.revenue_model_comparison order by wape, model")
    trust, evidence = _record(tables, models.get("ours", []), settings.coverage, say)
    drawn = [outlet for outlet in outlets if outlet.forecast_days][:_OUTLETS_DRAWN]
    trials = tables.groups(
        "stage",
        """
        from results.revenue_search_trials
        qualify outlet = min(outlet) over ()
        order by stage
        """,
    )
    data = {
        "coverage": settings.coverage,
        "outlets": outlets,
        "drawn": [_outlet(tables, outlet, say) for outlet in drawn],
        "forecast_outlets": ahead.outlets,
        "purchases": purchases,
        "past_purchases": tables.rows(
            "from results.purchase_backtest where category = 'all' order by wape, plan"
        ),
        "models": models,
        "searches": [(rows[0], charts.heat_map(rows, say)) for rows in trials.values()],
    }
    answer = _answer(ahead, purchases, say)
    return Section("revenue", say.term("revenue"), answer, trust, evidence, ahead.last_day, data)


def _answer(ahead: Row, purchases: list[Row], say: Language) -> list[str]:
    if not ahead.outlets:
        return [say("No outlet can be forecast.", "没有可以预测的门店。")]
    answer = [
        say(
            "Expect {total} in sales {days}.",
            "预计{days}营业额为 {total}。",
            total=say.whole(ahead.total),
            days=say.span(ahead.first_day, ahead.last_day),
        )
    ]
    if purchases:
        answer.append(
            say(
                "Budget {amount} for stock, of which {margin} is a margin for busy days.",
                "请安排采购预算 {amount}，其中 {margin} 是应对繁忙日的余量。",
                amount=say.whole(sum(row.amount for row in purchases)),
                margin=say.whole(sum(row.margin for row in purchases)),
            )
        )
    return answer


def _record(
    tables: Tables, models: list[Row], coverage: float, say: Language
) -> tuple[Trust, list[str]]:
    past = tables.row("""
        select sum(abs(forecast - actual)) / nullif(sum(abs(actual)), 0) as wape,
            avg((actual between lower and upper)::integer) as coverage
        from results.revenue_backtest
    """)
    if past is None or past.wape is None:
        return "untested", [say("No past forecast has been scored.", "尚无可供检验的历史预测。")]
    evidence = [
        say(
            "Past forecasts missed a day's sales by {wape} on average. "
            "Their range held {held} of days, and aims for {aim}.",
            "历史预测的单日平均误差为 {wape}；{held} 的天数落在预测区间内，目标为 {aim}。",
            wape=say.share(past.wape, 1),
            held=say.share(past.coverage),
            aim=say.share(coverage),
        )
    ]
    ours = next((model.wape for model in models if model.is_published), None)
    naive = next((model.wape for model in models if model.model == "same_weekday"), None)
    if ours is None or naive is None:
        return "care", evidence
    evidence.append(
        say(
            "Where they were compared, repeating last week missed by {naive} and the forecast by {ours}.",
            "对比测试中，照搬上周的误差为 {naive}，本预测为 {ours}。",
            naive=say.share(naive, 1),
            ours=say.share(ours, 1),
        )
    )
    return "good" if ours < naive and past.wape <= _LARGEST_GOOD_ERROR else "care", evidence


def _outlet(tables: Tables, outlet: Row, say: Language) -> dict[str, Any]:
    def by_day(table: str) -> list[Row]:
        return tables.rows(f"from {table} where outlet = ? order by day", outlet.outlet)

    recent = tables.rows(
        """
        select day, revenue as actual
        from marts.daily_revenue
        where outlet = ?
        qualify day > max(day) over () - ?::integer
        order by day
        """,
        outlet.outlet,
        _DAYS_BEFORE,
    )
    days, past = by_day("results.revenue_forecast"), by_day("results.revenue_backtest")
    stock = {(row.day, row.category): row.amount for row in by_day("results.purchase_plan")}
    return {
        "row": outlet,
        "chart": charts.forecast(recent, [Row(**vars(day), origin=None) for day in days], say),
        "backtest": charts.forecast(past, past, say) if past else None,
        "days": days,
        "closed": by_day("results.revenue_closed_days"),
        "stock": stock,
        "categories": sorted({category for _, category in stock}),
    }
