-- The calendar as it applies to each outlet, days after as_of included.
-- An outlet's own row overrides the row for all outlets, in the cells that it fills.
-- Grain: one row per outlet and listed day.
--
-- outlet: The canteen, shop or till.
-- holiday_answer: 'yes' if any row says so, 'unknown' for a word not understood, 'no';
--   NULL if blank.
-- is_open: False if any row says so; NULL if the calendar does not say.
{% set taken = DAILY_COLUMNS + extra_columns('weather') | list -%}
{{ renamed_comments('calendar', 'calendar', taken) }}
with entries as (
    select
        day,
        {{ stated_outlet() }} as outlet,
        max(coalesce({{ meaning('is_holiday', settings.yes_no) }}, 'unknown'))
            filter (is_holiday is not null) as holiday_answer,
        bool_and({{ meaning('is_open', settings.yes_no) }} = 'yes') as is_open,
        {{ extra_attributes('calendar', 'calendar', taken, merged=true) }}
    from {{ source('calendar') }}
    where day is not null
    group by all
)

select
    outlets.outlet,
    entries.day,
    -- arg_max skips NULLs, so the outlet's own cell wins only where it is filled.
    arg_max(columns(entries.* exclude (day, outlet)), entries.outlet is not null),
from (select distinct outlet from {{ ref('staging.revenue_days') }}) as outlets
inner join entries on entries.outlet is null or entries.outlet = outlets.outlet
group by outlets.outlet, entries.day
