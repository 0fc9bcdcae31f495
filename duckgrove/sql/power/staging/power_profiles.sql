-- Each customer as known on each cut-off. marts.power_customers describes the columns.
-- Grain: one row per cut-off and customer.
{% set has_amounts = has_column('power_sales', 'amount') -%}
{% set has_payments = has_source('power_payments') -%}
{% set has_accounts = has_amounts and has_payments -%}
with yearly_use as (
    select
        known_on,
        customer_id,
        max(kwh) filter (span = 'last_year') as kwh_last_year,
        max(kwh / months_billed) filter (span = 'last_year') as kwh_per_month,
        max(kwh / months_billed) filter (span = 'year_before') as kwh_per_month_year_before,
    from {{ ref('staging.power_yearly_use') }}
    group by all
),

payments as (
    select
        known_on,
        customer_id,
        sum(amount) as paid_amount,
        max(paid_on) filter (amount > 0) as last_paid_on,
    from {{ ref('marts.power_payments') }}
    inner join {{ ref('staging.power_cut_offs') }} on paid_on <= known_on
    group by all
),

habits as (
    select known_on, customer_id, count(*) as bills_due, count(*) filter (is_late) as late_bills
    from {{ ref('staging.power_deadlines') }}
    inner join {{ ref('staging.power_cut_offs') }}
        on deadline <= known_on and deadline > (known_on - interval 24 month)::date
    group by all
),

listed_tariffs as (
    select customer_id, max(tariff_id) as tariff_id
    from {{ source('power_customers') }}
    where tariff_id is not null
    group by all
),

billed_tariffs as (
    select
        known_on,
        coalesce(customer_id, 'unknown') as customer_id,
        arg_max(tariff_id, (billed_on, coalesce(kwh, 0), tariff_id)) as tariff_id,
    from (select customer_id, billed_on, kwh, tariff_id from {{ source('power_sales') }})
    anti join listed_tariffs using (customer_id)
    inner join {{ ref('staging.power_cut_offs') }} on billed_on <= known_on
    where tariff_id is not null
    group by all
),

latest_bills as (
    select
        billing.known_on,
        billing.customer_id,
        {% call(header, name, origin) each_attribute() %}{% if origin == 'power_sales' -%}
        arg_max(bills.{{ header | identifier }}, (coalesce(bills.kwh, 0), bills.{{ header | identifier }}))
            as {{ name | identifier }},
        {% endif %}{% endcall %}
    from {{ source('power_sales') }} as bills
    inner join {{ ref('staging.power_billing') }} as billing
        on coalesce(bills.customer_id, 'unknown') = billing.customer_id
        and bills.billed_on = billing.last_billed_on
    where {{ extra_columns('power_sales') | length > 0 }}
    group by billing.known_on, billing.customer_id
)

select
    cut_offs.known_on,
    customers.* replace (
        coalesce(listed_tariffs.tariff_id, billed_tariffs.tariff_id, 'unknown') as tariff_id
    ),
    {% call(header, name, origin) each_attribute() %}{% if origin == 'power_sales' -%}
    latest_bills.{{ name | identifier }},
    {% endif %}{% endcall %}
    if({{ has_column('power_sales', 'meter_id') }}, coalesce(billing.meters, 0), null) as meters,
    coalesce(billing.bills, 0) as bills,
    billing.first_billed_on,
    billing.last_billed_on,
    billing.billing_months,
    coalesce(billing.kwh, 0)::decimal(18, 4) as kwh,
    coalesce(yearly_use.kwh_last_year, 0) as kwh_last_year,
    yearly_use.kwh_per_month,
    yearly_use.kwh_per_month_year_before,
    if(
        yearly_use.kwh_per_month_year_before > 0,
        round(yearly_use.kwh_per_month / yearly_use.kwh_per_month_year_before - 1, 2),
        null
    ) as kwh_trend,
    if(billing.usual_kwh > 0, round(billing.jun_aug_kwh / billing.usual_kwh, 2), null) as jun_aug_ratio,
    if(billing.usual_kwh > 0, round(billing.dec_feb_kwh / billing.usual_kwh, 2), null) as dec_feb_ratio,
    if({{ has_amounts }}, coalesce(billing.billed_amount, 0), null)::decimal(18, 4) as billed_amount,
    if({{ has_payments }}, coalesce(payments.paid_amount, 0), null)::decimal(18, 4) as paid_amount,
    payments.last_paid_on,
    if(
        {{ has_accounts }}, coalesce(billing.billed_amount, 0) - coalesce(payments.paid_amount, 0), null
    )::decimal(18, 4) as balance,
    if(
        {{ has_accounts }},
        greatest(coalesce(billing.due_amount, 0) - coalesce(payments.paid_amount, 0), 0),
        null
    )::decimal(18, 4) as overdue_amount,
    if(
        billing.billed_amount > 0, round(overdue_amount * billing.bills / billing.billed_amount, 2), null
    ) as overdue_share,
    if({{ has_accounts }}, coalesce(habits.bills_due, 0), null) as bills_due,
    if({{ has_accounts }}, coalesce(habits.late_bills, 0), null) as late_bills,
    round(habits.late_bills / habits.bills_due, 2) as late_share,
from {{ ref('marts.power_dim_customer') }} as customers
cross join {{ ref('staging.power_cut_offs') }} as cut_offs
left join listed_tariffs on customers.customer_id = listed_tariffs.customer_id
{% for name, table in {
    'billing': ref('staging.power_billing'), 'yearly_use': none, 'payments': none, 'habits': none,
    'billed_tariffs': none, 'latest_bills': none,
}.items() -%}
left join {{ table or name | identifier }} as {{ name | identifier }}
    on cut_offs.known_on = {{ name | identifier }}.known_on
    and customers.customer_id = {{ name | identifier }}.customer_id
{% endfor %}
