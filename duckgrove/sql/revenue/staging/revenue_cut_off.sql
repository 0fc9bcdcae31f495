-- The last day to learn from. A day exported half way through would read as a slump.
-- Grain: one row.
--
-- last_sale_on: The last day with sales, up to as_of.
-- is_partial: Whether that day is taken to be incomplete.
-- learned_to: The last complete day.
with last_day as (
    select
        last_sale_on,
        exists (
            from {{ ref('staging.revenue_calendar') }}
            where day = last_sale_on and holiday_answer = 'yes'
        ) as is_holiday,
    from (select max(day) as last_sale_on from {{ ref('staging.revenue_open_days') }})
),

recent_payments as materialized (
    select paid_at::date as day, paid_at::time as paid_at, amount
    from {{ source('sales') }}, last_day
    where paid_at::date between last_sale_on - 56 and last_sale_on and amount > 0
),

ending as (
    select max(paid_at) as stopped_at, sum(amount) as last_takings
    from recent_payments
    inner join last_day on day = last_sale_on
),

earlier_days as (
    select
        sum(amount) as takings,
        sum(if(paid_at > stopped_at, amount, 0)) / sum(amount) as later_share,
        isodow(day) = isodow(last_sale_on) as is_same_weekday,
    from recent_payments, ending, last_day
    where day < last_sale_on
    group by day, last_sale_on
),

usual as (
    select
        -- Opening hours differ by weekday, so other days count only in the first week.
        coalesce(median(later_share) filter (is_same_weekday), median(later_share)) as later_share,
        count(*) filter (is_same_weekday) as weeks,
        min(takings) filter (is_same_weekday) as least_takings,
        median(takings) filter (is_same_weekday) as takings,
    from earlier_days
)

select
    last_sale_on,
    {% if settings.last_day == 'auto' -%}
    coalesce(
        later_share > 0.1 and last_takings < coalesce(takings, last_takings + 1)
        -- Without times of day, only the amount can tell.
        or weeks >= 3 and last_takings < least(least_takings, 0.65 * takings) and not is_holiday,
        false
    )
    {%- else -%}
    {{ settings.last_day == 'partial' }}
    {%- endif %} as is_partial,
    last_sale_on - is_partial::integer as learned_to,
from last_day, ending, usual
