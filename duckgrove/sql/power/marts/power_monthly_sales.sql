-- Sales by month of use: each bill is spread evenly over the months that it covers.
-- The latest months are incomplete until every meter's next bill arrives.
-- Grain: one row per month, region and tariff.
--
-- month: The first day of the month; joins to power_dim_time.day.
-- kwh: Electricity used in the month, in kWh.
-- amount: Money billed for the month; NULL if bills have no amount.
with periods as (
    -- Adding up first leaves thousands of rows to spread instead of millions.
    select region_id, tariff_id, first_month, months_covered, sum(kwh) as kwh, sum(amount) as amount
    from {{ ref('marts.power_sales') }}
    group by all
),

months as (
    select *, unnest(range(months_covered))::integer as months_before
    from periods
)

select
    (first_month + to_months(months_before))::date as month,
    region_id,
    tariff_id,
    -- Rounding the running total, not each part, makes the parts add up exactly.
    {% for measure in ['kwh', 'amount'] -%}
    sum(
        if(
            months_before + 1 = months_covered,
            {{ measure | identifier }},
            ({{ measure | identifier }} * (months_before + 1) / months_covered)::decimal(38, 4)
        )
        - ({{ measure | identifier }} * months_before / months_covered)::decimal(38, 4)
    )::decimal(18, 4) as {{ measure | identifier }},
    {% endfor %}
from months
group by all
order by all
