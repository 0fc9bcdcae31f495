-- Past forecasts, each made from the sales up to its origin, beside what was then taken.
-- They are told the recorded weather and which days were open.
-- Grain: one row per outlet, origin and open day, for the largest outlets (backtest_outlets).
--
-- origin: The last day whose sales the forecast saw.
-- day: The day forecast.
-- days_ahead: Days from the origin to the day.
-- actual: The revenue taken.
-- forecast: The revenue that was expected.
-- lower: The low end of the interval.
-- upper: The high end of the interval.
-- method: How the forecast was made.
select
    outlet,
    origin::date as origin,
    day,
    (day - origin::date)::integer as days_ahead,
    actual::decimal(18, 4) as actual,
    forecast::decimal(18, 2) as forecast,
    lower::decimal(18, 2) as lower,
    upper::decimal(18, 2) as upper,
    method,
from ({{ backtested(settings.method, settings.backtest_outlets) }})
order by outlet, origin, day
