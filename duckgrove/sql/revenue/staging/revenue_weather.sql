-- The weather, forecasts after as_of included. Several rows for a day are merged.
-- Grain: one row per day.
--
-- condition: The sky by day, in the file's own words.
-- night_condition: The sky by night, where the file gives both (晴/多云).
-- high: The highest temperature, in the file's unit.
-- low: The lowest temperature, in the file's unit.
{{ renamed_comments('weather', 'weather', DAILY_COLUMNS) }}
with readings as (
    select
        day,
        regexp_split_to_array(condition, '[\s\p{Z}]*[/／转][\s\p{Z}]*') as skies,
        {{ temperatures('high') }} as highs,
        {{ temperatures('low') }} as lows,
    from {{ source('weather') }}
),

days as (
    select
        day,
        max(nullif(trim(skies[1]), '')) as condition,
        max(nullif(trim(skies[2]), '')) as night_condition,
        -- Either cell may hold both temperatures, in either order.
        max(coalesce(
            if(highs[1] is not null, list_max(highs), null),
            if(len(lows) > 1 and lows[1] is not null, list_max(lows), null)
        )) as high,
        min(coalesce(
            if(lows[-1] is not null, list_min(lows), null),
            if(len(highs) > 1 and highs[-1] is not null, list_min(highs), null)
        )) as low,
    from readings
    group by day
),

attributes as (
    select day, {{ extra_attributes('weather', 'weather', DAILY_COLUMNS, merged=true) }}
    from {{ source('weather') }}
    group by day
)

select *
from days
inner join attributes using (day)
