-- Whether each outlet still trades, and how large it is.
-- Grain: one row per outlet.
--
-- first_day: The outlet's first day with sales.
-- last_day: Its last day with sales, up to as_of.
-- open_days: How many days it has traded.
-- silent_days: Days from last_day to as_of, not counting the calendar's closures.
-- size_rank: 1 for the outlet that took most in the last 26 weeks; NULL if dormant.
with spans as (
    select
        outlet,
        min(day) as first_day,
        max(day) as last_day,
        count(*) as open_days,
        sum(if(day > {{ as_of }} - 182, revenue, 0)) as recent_revenue,
    from {{ ref('staging.revenue_open_days') }}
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
    if(is_dormant, null, row_number() over (order by is_dormant, recent_revenue desc, outlet))
        as size_rank,
from outlets
