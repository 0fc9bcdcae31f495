-- The revenue to expect after as_of. A day expected to be closed has no row, nor has a dormant
-- outlet. See revenue_closed_days and revenue_outlets.
-- Grain: one row per outlet and open day.
--
-- day: The day forecast.
-- forecast: The revenue to expect, after refunds.
-- lower: The low end of the interval, which holds the share of days set by `coverage`.
-- upper: The high end of the interval.
-- method: How the forecast was made. A short history gets a simpler method.
-- is_holiday: Whether the calendar marks a holiday; NULL where that is left to `country`.
-- is_weather_assumed: True where the weather file lacks the day, so the season's normal is used.
-- note: What was assumed.
{% set weather = KNOWN | select('in', ['is_wet', 'high', 'low']) | list -%}
{% for name in EXTRAS.weather %}{% set _ = weather.append('weather.' ~ name) %}{% endfor -%}
with weather as (
    select
        outlet,
        day,
        {% for name in weather -%}
        {{ name | identifier }} is null and count({{ name | identifier }}) over () > 0 or
        {% endfor -%}
        false as is_weather_assumed,
        {{ ('is_holiday' if 'is_holiday' in KNOWN else 'null::boolean') | safe }} as is_holiday,
    from {{ ref('staging.revenue_series') }}
)

select
    outlet,
    day,
    forecast::decimal(18, 2) as forecast,
    lower::decimal(18, 2) as lower,
    upper::decimal(18, 2) as upper,
    method,
    is_holiday,
    is_weather_assumed,
    note,
from {{ ref('staging.revenue_predictions') }}
inner join weather using (outlet, day)
where day > {{ as_of }} and forecast is not null
order by outlet, day
