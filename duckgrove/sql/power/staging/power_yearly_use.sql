-- Electricity used in the twelve months that end with the as_of month, and in the twelve before.
-- Grain: one row per customer and year that a bill covers.
--
-- years_ago: 0 for the last twelve months, 1 for the twelve before.
-- kwh: The part of the bills that falls in the year, in kWh.
-- months_billed: Months of the year that bills cover, each counted once however many meters ran.
with recent_bills as (
    select customer_id, meter_id, billed_on, kwh, months_covered, first_month
    from {{ ref('marts.power_sales') }}
    where billed_on > {{ as_of }} - interval 25 month and kwh is not null
),

bills as (
    select
        customer_id,
        meter_id,
        billed_on,
        kwh,
        months_covered,
        years_ago,
        -- The months of the year that the bill covers, counted back from 0 for its last.
        greatest(date_diff('month', billed_on, {{ as_of }}) - 12 * years_ago, 0) as newest,
        least(date_diff('month', first_month, {{ as_of }}) - 12 * years_ago, 11) as oldest,
    from recent_bills, (values (0), (1)) as years (years_ago)
    where newest <= oldest
),

readings as (
    select
        customer_id,
        years_ago,
        meter_id,
        sum((kwh * (oldest - newest + 1) / months_covered)::decimal(18, 4)) as kwh,
        min(newest) as newest,
        max(oldest) as oldest,
    from bills
    group by customer_id, years_ago, meter_id, billed_on
),

meters as (
    select
        customer_id,
        years_ago,
        sum(kwh) as kwh,
        min(newest) as newest,
        max(oldest) as oldest,
        bit_or((2 << oldest) - (1 << newest)) as month_bits,
        sum(oldest - newest + 1) filter (kwh >= 0) as months_read,
    from readings
    group by customer_id, years_ago, meter_id
)

select
    customer_id,
    years_ago,
    sum(kwh)::decimal(18, 4) as kwh,
    -- Monthly bills of 1 and 31 March share a calendar month, yet they cover two.
    greatest(
        bit_count(bit_or(month_bits)), least(max(months_read), max(oldest) - min(newest) + 1)
    )::integer as months_billed,
from meters
group by customer_id, years_ago
