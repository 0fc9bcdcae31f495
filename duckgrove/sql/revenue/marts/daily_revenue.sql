-- Revenue with its visits, holidays, weather and stock. A closed day has no row.
-- Stock columns are NULL on a day with no stock record.
-- Grain: one row per outlet and open day, up to the as_of day.
--
-- outlet: The canteen, shop or till; 'all' if sales name none, 'unknown' where it was left blank.
-- day: The calendar day.
-- weekday: 1 for Monday to 7 for Sunday.
-- is_holiday: Whether the calendar marks a holiday; NULL if it has no is_holiday column, or its
--   word is not understood.
-- stock_vegetables: Value of vegetables issued.
-- stock_non_staple: Value of non-staple food issued.
-- stock_eggs: Value of eggs issued.
-- stock_meat: Value of meat issued.
-- stock_seafood: Value of seafood issued.
-- stock_soy_products: Value of soy products issued.
-- stock_grain_and_oil: Value of grain and oil issued.
-- stock_seasoning: Value of seasoning issued.
-- stock_drinks: Value of drinks issued.
-- stock_fruit: Value of fruit issued.
-- stock_other: Value of stock issued in any other category.
-- stock_total: Value of all stock issued.
with stock as (
    select
        outlet,
        day,
        {% for category in settings.stock_categories -%}
        sum(if(category = {{ category }}, amount, 0))::decimal(18, 4)
            as {{ ('stock_' ~ category) | identifier }},
        {% endfor -%}
        sum(amount)::decimal(18, 4) as stock_total,
    from {{ ref('marts.daily_stock') }}
    group by outlet, day
)

select
    days.*,
    isodow(days.day)::integer as weekday,
    case
        when {{ has_column('calendar', 'is_holiday') }}
            then nullif(coalesce(calendar.holiday_answer, 'no'), 'unknown') = 'yes'
    end as is_holiday,
    weather.* exclude (day),
    stock.* exclude (outlet, day),
    {% if extra_columns('calendar') %}calendar.* exclude (outlet, day, holiday_answer, is_open),{% endif %}
from {{ ref('staging.revenue_open_days') }} as days
left join {{ ref('staging.revenue_calendar') }} as calendar using (outlet, day)
left join {{ ref('staging.revenue_weather') }} as weather using (day)
left join stock using (outlet, day)
order by days.outlet, days.day
