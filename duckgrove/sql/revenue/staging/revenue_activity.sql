-- Whether each outlet still trades, and how large it is.
-- Grain: one row per outlet.
--
-- first_day: The outlet's first day with sales.
-- last_day: Its last day with sales, up to as_of.
-- open_days: How many days it has traded.
-- silent_days: Days from last_day to as_of, not counting the calendar's closures.
-- is_sporadic: Whether its sales are usually over a week apart, as monthly totals are.
-- size_rank: 1 for the outlet that took most in the last 26 weeks; NULL if it is not forecast.
with days as (
    select outlet, day, revenue, day - lag(day) over (partition by outlet order by day) as gap
    from {{ ref('staging.revenue_open_days') }}
),

spans as (
    select
        outlet,
        min(day) as first_day,
        max(day) as last_day,
        count(*) as open_days,
        sum(if(day > {{ as_of }} - 182, revenue, 0)) as recent_revenue,
        count(*) > 3 and list_median(arg_max(gap, day, 12)) > 7 as is_sporadic,
    from days
    group by outlet
),

closures as (
    select outlet, count(*) as closed_days
    from {{ ref('staging.revenue_calendar') }}
    inner join spans using (outlet)
    where not is_open and day > last_day and day <= {{ as_of }}
    group by outlet
),

-- Only the outlet's own row reopens it: a row for all outlets does not mean the defunct ones.
reopenings as (
    select distinct {{ stated_outlet() }} as reopened
    from {{ source('calendar') }}
    where day > {{ as_of }} and day <= {{ as_of }} + {{ settings.horizon_days }}
        and {{ meaning('is_open', settings.yes_no) }} = 'yes'
),

outlets as (
    select
        spans.*,
        {{ as_of }} - last_day - coalesce(closed_days, 0) as silent_days,
        silent_days >= {{ settings.dormant_days }} and not exists (
            from reopenings
            where reopened = spans.outlet or (select count(*) from spans) = 1
        ) as is_dormant,
    from spans
    left join closures using (outlet)
)

select
    * exclude (recent_revenue),
    not (is_dormant or is_sporadic) as is_forecast,
    if(is_forecast, row_number() over (order by is_forecast desc, recent_revenue desc, outlet), null)
        as size_rank,
from outlets
inner join {{ ref('staging.revenue_cut_off') }} using (outlet)
