-- The calendar from the first month that a bill covers to the as_of day.
-- Grain: one row per day.
--
-- day: The calendar day.
-- month: The first day of the month.
-- year: The calendar year.
-- quarter: The quarter, 1 to 4.
-- month_of_year: The month, 1 to 12.
with days as (
    select unnest(generate_series(min(first_month), {{ as_of }}, interval 1 day))::date as day
    from {{ ref('marts.power_sales') }}
)

select
    day,
    date_trunc('month', day)::date as month,
    year(day)::integer as year,
    quarter(day)::integer as quarter,
    month(day)::integer as month_of_year,
from days
order by day
