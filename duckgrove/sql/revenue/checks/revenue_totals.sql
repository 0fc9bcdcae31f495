-- daily_revenue does not add up to the sales, or repeats a day.
-- severity: fail
with sold as (
    select coalesce(sum(amount), 0) as sales_total
    from {{ source('sales') }}
    where paid_at::date <= {{ as_of }}
),

published as (
    select
        coalesce(sum(revenue), 0) as mart_total,
        count(*) - count(distinct (outlet, day)) as repeated_days,
    from {{ ref('marts.daily_revenue') }}
)

select sales_total, mart_total, repeated_days
from sold, published
where sales_total <> mart_total or repeated_days > 0
