-- The days to come on which the country's calendar changes an outlet's usual week.
-- Left to pick the open days, `forecast` follows what the outlet did on past public holidays and
-- make-up working days. So these are the days that it picks only with the country, or only without.
-- Grain: one row per trading outlet and such day; none without a country.
--
-- opens: True on a make-up working day, false on a public holiday.
{% if settings.country -%}
with traded as (
    select outlet, day, 1 as revenue
    from {{ ref('staging.revenue_open_days') }}
    inner join {{ ref('staging.revenue_activity') }} using (outlet)
    where is_forecast and day > last_day - 730
),

history as ({{ or_stand_in('traded' | identifier) }}),

picked as (
    {% for country in [settings.country, none] -%}
    select outlet, day, {{ loop.first }} as opens
    from forecast(
        'history', 'day', 'revenue',
        -- Counted from the outlet's last sale, which may be a long vacation ago.
        horizon := {{ settings.horizon_days + 120 }},
        group_by := ['outlet'],
        options := {{ {'method': 'same_weekday', 'country': country} }}
    )
    {% if loop.first %}union all{% endif %}
    {% endfor %}
)

from picked
where day is not null
qualify count(*) over (partition by outlet, day) = 1
{%- else -%}
select null::varchar as outlet, null::date as day, null::boolean as opens
where false
{%- endif %}
