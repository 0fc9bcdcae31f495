-- Each forecast that the history keeps, beside the revenue that followed.
-- Grain: one row per kept forecast (build_id), outlet and day.
--
-- days_ahead: Days from as_of to the day forecast.
-- actual: The day's revenue; NULL if the day is yet to come, or the outlet was closed.
-- error: The forecast less the actual revenue.
-- is_within_interval: Whether the actual revenue lay between lower and upper.
select
    build_id,
    built_on,
    as_of,
    outlet,
    day,
    day - as_of as days_ahead,
    forecast,
    lower,
    upper,
    days.revenue as actual,
    forecast - days.revenue as error,
    days.revenue between lower and upper as is_within_interval,
from {{ ref('history.revenue_forecast') }}
left join (
    select outlet, day, revenue from {{ ref('marts.daily_revenue') }}
) as days using (outlet, day)
order by build_id, outlet, day
