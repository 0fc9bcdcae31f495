-- Each customer's attributes, use and account, as known on the as_of day.
-- Grain: one row per customer, those with no bills included.
--
-- customer_id: The customer's account; 'unknown' gathers bills and payments that name none.
-- tariff_id: The listed tariff, or else that of the latest bill, or else 'unknown'.
-- meters: Different meters ever billed; NULL if bills have no meter_id.
-- bills: Different dates on which the customer was billed.
-- first_billed_on: The date of the first bill.
-- last_billed_on: The date of the latest bill.
-- billing_months: The median number of months that a bill covers.
-- kwh: All electricity billed, in kWh.
-- kwh_last_year: Electricity billed for the twelve months that end with the as_of month.
-- kwh_per_month: kwh_last_year per month that bills cover, all meters together; NULL with no bill.
-- kwh_per_month_year_before: The same for the twelve months before.
-- billed_amount: All money billed; NULL if bills have no amount.
-- paid_amount: All money received; NULL without a payments file.
-- last_paid_on: The date of the latest payment.
-- balance: billed_amount less paid_amount; negative when in credit.
-- overdue_amount: Money past its due date and unpaid. Payments settle the oldest bills first.
with billing as (
    select
        customer_id,
        count(distinct meter_id) as meters,
        count(distinct billed_on) as bills,
        min(billed_on) as first_billed_on,
        max(billed_on) as last_billed_on,
        quantile_disc(months_covered, 0.5) as billing_months,
        sum(kwh) as kwh,
        sum(amount) as billed_amount,
        -- A credit counts at once, whatever its due date.
        sum(amount) filter (due_on < {{ as_of }} or amount < 0) as due_amount,
    from {{ ref('marts.power_sales') }}
    group by customer_id
),

yearly_use as (
    select
        customer_id,
        max(kwh) filter (years_ago = 0) as kwh_last_year,
        max(kwh / months_billed) filter (years_ago = 0) as kwh_per_month,
        max(kwh / months_billed) filter (years_ago = 1) as kwh_per_month_year_before,
    from {{ ref('staging.power_yearly_use') }}
    group by customer_id
),

payments as (
    select
        customer_id,
        sum(amount) as paid_amount,
        max(paid_on) filter (amount > 0) as last_paid_on,
    from {{ ref('marts.power_payments') }}
    group by customer_id
)

{% set has_amounts = has_column('power_sales', 'amount') -%}
{% set has_payments = has_source('power_payments') -%}
select
    customers.*,
    if({{ has_column('power_sales', 'meter_id') }}, coalesce(billing.meters, 0), null) as meters,
    coalesce(billing.bills, 0) as bills,
    billing.first_billed_on,
    billing.last_billed_on,
    billing.billing_months,
    coalesce(billing.kwh, 0)::decimal(18, 4) as kwh,
    coalesce(yearly_use.kwh_last_year, 0) as kwh_last_year,
    yearly_use.kwh_per_month,
    yearly_use.kwh_per_month_year_before,
    if({{ has_amounts }}, coalesce(billing.billed_amount, 0), null)::decimal(18, 4) as billed_amount,
    if({{ has_payments }}, coalesce(payments.paid_amount, 0), null)::decimal(18, 4) as paid_amount,
    payments.last_paid_on,
    if(
        {{ has_amounts and has_payments }},
        coalesce(billing.billed_amount, 0) - coalesce(payments.paid_amount, 0),
        null
    )::decimal(18, 4) as balance,
    if(
        {{ has_amounts and has_payments }},
        greatest(coalesce(billing.due_amount, 0) - coalesce(payments.paid_amount, 0), 0),
        null
    )::decimal(18, 4) as overdue_amount,
from {{ ref('marts.power_dim_customer') }} as customers
left join billing using (customer_id)
left join yearly_use using (customer_id)
left join payments using (customer_id)
order by customers.customer_id
