-- Electricity used in the twelve months that end with a cut-off's month, and in the twelve before.
-- Grain: one row per cut-off, customer and span that a bill covers.
--
-- span: last_year; year_before; or outcome, the last year's bills that came after the cut-off.
-- kwh: The part of the bills that falls in the span, in kWh.
-- months_billed: Months of the span that bills cover, each counted once however many meters ran.
with spans as (
    select known_on, span, months_ago, (known_on - interval 25 month)::date as billed_after
    from {{ ref('staging.power_cut_offs') }},
        (values ('last_year', 0), ('year_before', 12)) as years (span, months_ago)
    union all
    select {{ as_of }}, 'outcome', 0, cut_off
    from {{ ref('staging.power_target') }}
    where predicts = 'consumption_band'
),

bills as (
    select
        known_on,
        span,
        customer_id,
        meter_id,
        billed_on,
        kwh,
        months_covered,
        date_diff('month', billed_on, known_on) - months_ago as months_back,
        -- The months of the span that the bill covers, counted back from 0 for its last.
        greatest(months_back, 0) as newest,
        least(months_back + months_covered - 1, 11) as oldest,
    from ({{ known_bills() }})
    inner join spans using (known_on)
    where billed_on > billed_after and kwh is not null and newest <= oldest
),

meters as (
    select
        known_on,
        span,
        customer_id,
        sum((kwh * (oldest - newest + 1) / months_covered)::decimal(18, 4)) as kwh,
        min(newest) as newest,
        max(oldest) as oldest,
        bit_or((2 << oldest) - (1 << newest)) as month_bits,
        -- Monthly bills of 1 and 31 March share a calendar month, yet they cover two. A bit for
        -- each half month counts both, and counts two rows of one date once.
        bit_count(bit_or(1::bigint << (2 * newest + (day(billed_on) > 15)::integer)) filter (kwh >= 0))
            as readings,
        sum(oldest - newest + 1) filter (kwh >= 0) / count(*) filter (kwh >= 0) as months_a_reading,
    from bills
    group by known_on, span, customer_id, meter_id
)

select
    known_on,
    span,
    customer_id,
    sum(kwh)::decimal(18, 4) as kwh,
    greatest(
        bit_count(bit_or(month_bits)),
        least(coalesce(max(round(readings * months_a_reading)), 0), max(oldest) - min(newest) + 1)
    )::integer as months_billed,
from meters
group by known_on, span, customer_id
