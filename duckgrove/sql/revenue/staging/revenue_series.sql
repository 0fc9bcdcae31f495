-- What forecasts may see: past revenue, and only those columns that are known in advance.
-- Visits and stock are left out, since nobody knows them when ordering.
-- Grain: one row per trading outlet and open day, past or to come; revenue is NULL on the latter.
{% set WET = '雨|雪|雹|비|눈|rain|drizzle|shower|snow|sleet|hail|storm|thunder'
    '|regen|schauer|schnee|gewitter|pluie|averse|neige|orage' -%}
with days as (
    select outlet, day, revenue
    from {{ ref('staging.revenue_open_days') }}
    inner join {{ ref('staging.revenue_activity') }} using (outlet)
    where is_forecast and day <= learned_to
    union all
    select outlet, day, null
    from {{ ref('staging.revenue_outlook') }}
    where closed_because is null
),

weather as (
    select
        day,
        -- Codes mean different things at different stations, so only words are read.
        if(regexp_matches(condition, '\pL'), regexp_matches(lower(condition), {{ WET }}), null)
            as is_wet,
        high,
        low,
        {% for name in EXTRAS.weather -%}
        try_cast({{ name | identifier }}::varchar as double) as {{ ('weather.' ~ name) | identifier }},
        {% endfor %}
    from {{ ref('staging.revenue_weather') }}
),

calendar as (
    select
        outlet,
        day,
        holiday_answer,
        {% for name in EXTRAS.calendar -%}
        calendar.{{ name | identifier }}::varchar as cell_{{ loop.index }},
        {% endfor %}
    from {{ ref('staging.revenue_calendar') }} as calendar
),

listed as materialized (
    select
        *,
        {% for name in EXTRAS.calendar -%}
        coalesce(
            try_cast(cell_{{ loop.index }} as double),
            ({{ meaning('cell_' ~ loop.index, settings.yes_no) }} = 'yes')::double
        ) as number_{{ loop.index }},
        {% endfor %}
    from days
    left join calendar using (outlet, day)
),

kinds as (
    select
        count(*) as row_count,
        {% for name in EXTRAS.calendar -%}
        {% set cell, number = ('cell_' ~ loop.index) | safe, ('number_' ~ loop.index) | safe -%}
        2 * count({{ number }}) < count({{ cell }}) as is_words_{{ loop.index }},
        mode(coalesce({{ cell }}, '') order by {{ cell }}) as usual_{{ loop.index }},
        bool_or({{ number }} not in (0, 1)) and 2 * count({{ number }}) > row_count
            as is_measure_{{ loop.index }},
        -- Beyond all the sales, not just as_of: setting the clock back makes no count a plan.
        exists (
            from calendar
            where calendar.{{ cell }} is not null
                and day > (select max(paid_at)::date from {{ source('sales') }} where amount <> 0)
        ) as is_planned_{{ loop.index }},
        {% endfor %}
    from listed
),

attributes as (
    select
        outlet,
        day,
        revenue,
        -- With a country, a day that the calendar leaves blank falls to the public holidays.
        case
            when holiday_answer in ('yes', 'no') then holiday_answer = 'yes'
            when {{ settings.country is none }} then false
        end as is_holiday,
        weather.* exclude (day),
        {% for name in EXTRAS.calendar -%}
        case
            when is_words_{{ loop.index }}
                then (coalesce(cell_{{ loop.index }}, '') <> usual_{{ loop.index }})::double
            when not is_measure_{{ loop.index }} then coalesce(number_{{ loop.index }}, 0)
            -- A daily figure that stops with the sales was counted afterwards, and would be a leak.
            when is_planned_{{ loop.index }} then number_{{ loop.index }}
        end as {{ ('calendar.' ~ name) | identifier }},
        {% endfor %}
    from listed
    left join weather using (day)
    cross join kinds
)

select outlet, day, revenue, {% for name in KNOWN %}{{ name | identifier }}, {% endfor %}
from attributes
order by outlet, day
