-- All stock issued up to the as_of day, on closed days too.
-- Stock with no outlet is shared among that day's open outlets in proportion to their takings.
-- Grain: one row per outlet, day and category.
--
-- outlet: The outlet served; NULL for stock with no outlet on a day when none was open.
-- day: The calendar day.
-- category: One of the ten stock categories, or 'other'.
-- amount: The value of stock issued, less returns.
with issues as (
    select
        {{ stated_outlet() }} as outlet,
        day,
        coalesce({{ meaning('category', settings.stock_categories) }}, 'other') as category,
        amount,
    from {{ source('stock_issues') }}
    where day <= {{ as_of }} and amount is not null
),

takings as (
    -- The floor lets outlets share equally on a day when none took anything.
    select outlet, day, greatest(revenue + refunds, 0.0001) as weight
    from {{ ref('staging.revenue_open_days') }}
),

shares as (
    select
        outlet,
        day,
        (sum(weight) over running - weight) / sum(weight) over whole_day as share_from,
        sum(weight) over running / sum(weight) over whole_day as share_to,
    from takings
    window whole_day as (partition by day), running as (partition by day order by outlet)
)

select
    coalesce(issues.outlet, shares.outlet) as outlet,
    issues.day,
    issues.category,
    -- Rounding the running share, not each part, makes the parts add up exactly.
    sum(coalesce(
        (amount * share_to)::decimal(18, 4) - (amount * share_from)::decimal(18, 4), amount
    ))::decimal(18, 4) as amount,
from issues
left join shares on issues.outlet is null and issues.day = shares.day
group by all
order by all
