-- Each category's stock as a share of revenue, as known today and at each backtest origin.
-- Whole weeks are used, so that stock issued once a week, or on a closed day, counts in full.
-- Grain: one row per outlet, origin and category; origin is NULL for today's.
{% if not has_source('stock_issues') %}{{ skip('it needs stock_issues') }}{% endif -%}
with days as (
    select outlet, day, revenue from {{ ref('staging.revenue_series') }} where revenue is not null
),

-- Stock with no outlet, on a day when none was open, is for the next day's trade.
unassigned as (
    select next_day.day, category, amount
    from {{ ref('marts.daily_stock') }} as stock
    asof inner join (select distinct day from days) as next_day on next_day.day > stock.day
    where outlet is null
),

stock as materialized (
    select outlet, day, category, amount
    from {{ ref('marts.daily_stock') }}
    where outlet is not null
    union all
    select
        outlet, day, category,
        (amount * revenue / sum(revenue) over (partition by day, category))::decimal(18, 4),
    from (select day, category, sum(amount) as amount from unassigned group by all)
    inner join days using (day)
    where revenue > 0
),

origins as (
    select outlet, null::date as origin, learned_to as known_to
    from {{ ref('staging.revenue_activity') }}
    where is_forecast
    union all
    select distinct outlet, origin, origin from {{ ref('results.revenue_backtest') }}
),

-- The stock file may start later or end sooner than the sales, and the sales than the stock.
spans as (
    select
        outlet,
        origin,
        greatest(min(day), any_value(first_day)) as first_record,
        max(day) as last_record,
    from origins
    inner join stock using (outlet)
    inner join {{ ref('staging.revenue_activity') }} using (outlet)
    where day <= known_to
    group by outlet, origin
),

weeks as (
    select
        outlet,
        origin,
        last_record,
        (last_record - day) // 7 as weeks_back,
        greatest(first_record, last_record - 7 * weeks_back::integer - 6) as week_start,
        last_record - 7 * weeks_back::integer as week_end,
        sum(revenue) as revenue,
    from spans
    inner join days using (outlet)
    where day between first_record and last_record
    group by outlet, origin, first_record, last_record, weeks_back
    having weeks_back = 0 or week_end - week_start = 6
    qualify row_number() over (partition by outlet, origin order by weeks_back)
        <= {{ settings.share_weeks }}
),

totals as (
    select *, sum(revenue) over (partition by outlet, origin) as total_revenue from weeks
)

select outlet, origin, category, last_record, sum(amount) / total_revenue as share
from totals
inner join stock using (outlet)
where day between week_start and week_end and total_revenue > 0
group by outlet, origin, category, last_record, total_revenue
having share > 0
