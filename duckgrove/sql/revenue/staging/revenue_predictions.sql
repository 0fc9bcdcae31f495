-- The answer of `forecast` for every open day to come, with a status where it has none.
-- Grain: one row per trading outlet and day.
with series as ({{ or_stand_in(ref('staging.revenue_series')) }})

select outlet, day, forecast, lower, upper, method, status, note
from forecast('series', {{ series_arguments(settings.method) }})
where outlet is not null
