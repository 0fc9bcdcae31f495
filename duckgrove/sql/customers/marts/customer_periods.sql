-- The three-month periods of the order history.
-- Grain: one row per period.
--
-- period: How many periods back: 0 is the latest, and -1 the one being planned.
-- starts_on: The period's first day.
-- ends_on: The period's last day.
-- is_complete: Whether the history covers the period, give or take its first two weeks.
-- has_previous: Whether the history also covers the period before.
with history as (
    select
        min(ordered_on) as first_day,
        {% if settings.periods == 'calendar_quarters' %}
        -- A quarter whose last orders came a few days before its end is over. A history that lies
        -- wholly within an unfinished quarter has only that one to show.
        greatest(
            date_trunc('quarter', {{ as_of }}::date + 7),
            date_trunc('quarter', first_day) + interval 3 months
        )::date as plan_starts_on
        {% else %}
        {{ as_of }}::date + 1 as plan_starts_on
        {% endif %}
    from {{ source('orders') }}
    where ordered_on <= {{ as_of }}::date
),

numbered as (
    select
        *,
        unnest(range(-1, date_diff('month', first_day, plan_starts_on) // 3 + 2))::integer as period
    from history
),

periods as (
    select
        period,
        (plan_starts_on - to_months(3 * (period + 1)))::date as starts_on,
        (plan_starts_on - to_months(3 * period))::date - 1 as ends_on,
        first_day <= starts_on + 14 and ends_on < {{ as_of }}::date + 7 as is_complete
    from numbered
    where ends_on >= first_day
)

select
    period,
    starts_on,
    ends_on,
    is_complete,
    coalesce(lead(is_complete) over (order by period), false) as has_previous
from periods
order by period
