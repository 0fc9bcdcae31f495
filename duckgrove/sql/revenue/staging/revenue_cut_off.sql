-- The last day to learn from. A day exported half way through would read as a slump.
-- Grain: one row per outlet.
--
-- last_sale_on: The last day on which any outlet had sales, up to as_of.
-- is_partial: Whether that day is taken to be incomplete for this outlet.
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

-- Each payment counts for its outlet, and for the whole business, which is named ''.
recent_payments as materialized (
    select
        unnest([{{ sale_outlet() }}, '']) as scope,
        paid_at::date as day,
        paid_at::time as paid_at,
        amount,
    from {{ source('sales') }} as sales, last_day
    where amount > 0 and day between last_sale_on - 56 and last_sale_on
        and (isodow(day) = isodow(last_sale_on) or day > last_sale_on - 7)
),

endings as (
    select scope, max(paid_at) as stopped_at, sum(amount) as last_takings
    from recent_payments
    inner join last_day on day = last_sale_on
    group by scope
),

earlier_days as (
    select
        scope,
        sum(amount) as takings,
        sum(if(paid_at > stopped_at, amount, 0)) / sum(amount) as later_share,
        isodow(day) = isodow(last_sale_on) as is_same_weekday,
    from recent_payments
    inner join endings using (scope)
    inner join last_day on day < last_sale_on
    group by scope, day, last_sale_on
),

signs as (
    select
        scope,
        stopped_at = time '00:00' as has_no_times,
        -- Opening hours differ by weekday, so other days count only in the first week.
        coalesce(median(later_share) filter (is_same_weekday), median(later_share)) as missed_share,
        last_takings / median(takings) filter (is_same_weekday) as share_of_usual,
        count(*) filter (is_same_weekday) >= 3 and share_of_usual < 0.65
            and last_takings < min(takings) filter (is_same_weekday) as is_slump,
    from earlier_days
    inner join endings using (scope)
    group by scope, stopped_at, last_takings
)

select
    outlet,
    last_sale_on,
    {% if settings.last_day == 'auto' -%}
    coalesce(
        whole.missed_share > 0.1 and coalesce(whole.share_of_usual < 1, true)
        -- Without times of day, only the amount can tell.
        or whole.has_no_times and whole.is_slump and not is_holiday
        -- One outlet's day is noisier, so it must show both signs.
        or own.missed_share > 0.25 and own.is_slump,
        false
    )
    {%- else -%}
    {{ settings.last_day == 'partial' }}
    {%- endif %} as is_partial,
    last_sale_on - is_partial::integer as learned_to,
from (select distinct outlet from {{ ref('staging.revenue_open_days') }})
cross join last_day
left join signs as own on own.scope = outlet
left join signs as whole on whole.scope = ''
