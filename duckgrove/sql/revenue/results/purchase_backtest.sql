-- Past purchase plans against the stock then issued, beside "same as last week": the stock issued
-- on the last such weekday that was open before the plan was made.
-- Grain: one row per category and plan; category 'all' pools the categories' rows.
--
-- category: A stock category, or 'all'.
-- plan: 'forecast' is expected_amount; 'forecast with margin' is amount; or 'same as last week'.
-- wape: Summed absolute error over summed stock issued. Lower is better.
-- shortfall: Stock issued beyond the plan, as a share of all issued.
-- surplus: Stock planned and not issued, as a share of all issued.
-- days_covered: The share of cases in which the plan was enough.
-- cases: How many outlets, days and categories were scored.
{% set stock = ref('marts.daily_stock') -%}
with records as (
    select outlet, max(day) as recorded_to from {{ stock }} group by outlet
),

days as (
    select backtest.*, earlier.day as earlier_day
    from {{ ref('results.revenue_backtest') }} as backtest
    asof left join {{ ref('marts.daily_revenue') }} as earlier
        on earlier.outlet = backtest.outlet
        and earlier.weekday = isodow(backtest.day)
        and earlier.day <= backtest.origin
    inner join records on records.outlet = backtest.outlet
    -- Days that the stock file has yet to reach are no zeros.
    where backtest.day <= recorded_to
),

cases as (
    select
        categories.category,
        coalesce(issued.amount, 0) as issued,
        (coalesce(share, 0) * greatest(forecast, 0))::decimal(18, 4) as "forecast",
        (coalesce(share, 0) * greatest(upper, 0))::decimal(18, 4) as "forecast with margin",
        coalesce(last_week.amount, 0) as "same as last week",
    from days
    semi join {{ ref('staging.revenue_stock_shares') }} using (outlet, origin)
    inner join (select distinct outlet, category from {{ stock }}) as categories using (outlet)
    left join {{ ref('staging.revenue_stock_shares') }} using (outlet, origin, category)
    left join {{ stock }} as issued using (outlet, day, category)
    left join {{ stock }} as last_week
        on last_week.outlet = days.outlet
        and last_week.day = earlier_day
        and last_week.category = categories.category
    where coalesce(share, issued.amount, last_week.amount) is not null
),

plans as (
    unpivot cases on columns(* exclude (category, issued)) into name plan value planned
)

select
    coalesce(category, 'all') as category,
    plan,
    sum(abs(planned - issued)) / nullif(sum(abs(issued)), 0) as wape,
    sum(greatest(issued - planned, 0)) / nullif(sum(abs(issued)), 0) as shortfall,
    sum(greatest(planned - issued, 0)) / nullif(sum(abs(issued)), 0) as surplus,
    avg((planned >= issued)::integer) as days_covered,
    count(*) as cases,
from plans
group by plan, rollup (plans.category)
order by all
