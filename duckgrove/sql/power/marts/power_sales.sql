-- Electricity sold, up to the as_of day. It joins to the four power_dim tables.
-- Grain: one row per row of the bills file, that is per meter and bill.
--
-- billed_on: The bill's date; joins to power_dim_time.day.
-- tariff_id: The tariff billed, or else the customer's.
-- months_covered: Calendar months that the bill covers, ending with the month of billed_on.
-- is_period_inferred: True where months_covered comes from the dates of the meter's bills.
-- first_month: The first day of the first month covered.
-- kwh_per_month: kwh divided by months_covered.
-- due_on: The last day for paying; by default, billed_on plus the payment_days setting.
{{ renamed_comments('power_sales', 'bill', BILL_COLUMNS) }}
with bills as (
    select
        coalesce(customer_id, 'unknown') as customer_id,
        billed_on,
        -- Decimals add up to the same total in any order.
        try_cast(kwh as decimal(18, 4)) as kwh,
        amount,
        meter_id,
        tariff_id,
        coalesce(due_on, billed_on + {{ settings.payment_days }}) as due_on,
        if({{ states_its_period() }}, round(months_covered), null)::integer as months_covered,
        {{ extra_attributes('power_sales', 'bill', BILL_COLUMNS) }}
    from {{ source('power_sales') }}
    where billed_on <= {{ as_of }} and {{ is_countable_bill() }}
),

dated_bills as (
    select
        bills.* replace (
            coalesce(bills.tariff_id, customers.tariff_id) as tariff_id,
            coalesce(bills.months_covered, inferred.months_covered) as months_covered
        ),
        bills.months_covered is null as is_period_inferred,
        customers.region_id,
    from bills
    inner join {{ ref('marts.power_dim_customer') }} as customers
        on bills.customer_id = customers.customer_id
    left join {{ ref('staging.power_inferred_periods') }} as inferred
        on bills.customer_id = inferred.customer_id
        and bills.billed_on = inferred.billed_on
        and bills.meter_id is not distinct from inferred.meter_id
)

select
    *,
    (date_trunc('month', billed_on) - to_months(months_covered - 1))::date as first_month,
    kwh / months_covered as kwh_per_month,
from dated_bills
