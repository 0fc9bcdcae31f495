-- The calendar and the sales disagree on these days. The sales are believed.
-- severity: warn
with trading_spans as (
    select outlet, min(day) as first_day, max(day) as last_day
    from {{ ref('staging.revenue_open_days') }}
    group by outlet
)

select
    calendar.outlet,
    calendar.day,
    if(calendar.is_open, 'open, but no sales', 'closed, but has sales') as problem,
from {{ ref('staging.revenue_calendar') }} as calendar
inner join trading_spans using (outlet)
left join {{ ref('staging.revenue_open_days') }} as days using (outlet, day)
where calendar.day between trading_spans.first_day and trading_spans.last_day
    and calendar.is_open = (days.revenue is null)
union all
select distinct {{ stated_outlet() }}, day, 'no such outlet in sales'
from {{ source('calendar') }}
where {{ stated_outlet() }} not in (select outlet from trading_spans)
order by all
