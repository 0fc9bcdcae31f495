-- The period of each bill that states none, or an impossible one: the time since the meter's
-- previous bill, or else until its next, or else one month.
-- Grain: one row per customer, meter and bill date that needs it.
--
-- months_covered: Months that the bill is taken to cover.
-- inferred_on: The date of the later of the bills that show it.
with readings as (
    select coalesce(customer_id, 'unknown') as customer_id, meter_id, billed_on, months_covered
    from {{ source('power_sales') }}
    where billed_on <= {{ as_of }}
),

bill_dates as (
    select customer_id, meter_id, billed_on, bool_and({{ states_its_period() }}) as is_stated
    from readings
    where customer_id in (select customer_id from readings where not {{ states_its_period() }})
    group by all
),

gaps as (
    select
        *,
        round((billed_on - lag(billed_on) over meter) / 30.44) as months_since,
        round((lead(billed_on) over meter - billed_on) / 30.44) as months_until,
        lead(billed_on) over meter as next_billed_on,
    from bill_dates
    window meter as (partition by customer_id, meter_id order by billed_on)
)

select
    customer_id,
    meter_id,
    billed_on,
    case
        when months_since <= {{ settings.max_months_covered }} then greatest(months_since, 1)
        when months_until <= {{ settings.max_months_covered }} then greatest(months_until, 1)
        else 1
    end::integer as months_covered,
    if(months_since <= {{ settings.max_months_covered }}, billed_on, next_billed_on) as inferred_on,
from gaps
where not is_stated
