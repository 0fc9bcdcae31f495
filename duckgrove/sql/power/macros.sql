{# The columns of marts.power_customers and marts.power_sales, which a user's own must not displace. #}
{% set CUSTOMER_COLUMNS = [
    'customer_id', 'region_id', 'tariff_id', 'class', 'is_listed', 'meters', 'bills',
    'first_billed_on', 'last_billed_on', 'kwh', 'kwh_last_year', 'kwh_per_month',
    'kwh_per_month_year_before', 'billing_months', 'billed_amount', 'paid_amount', 'balance',
    'overdue_amount', 'last_paid_on',
] %}
{% set BILL_COLUMNS = ['region_id', 'kwh_per_month', 'first_month', 'is_period_inferred'] %}

{# One row for each code of a tariff or region that is listed or in use. #}
{% macro code_dimension(source_name, kind, attributes) -%}
{% set code = kind ~ '_id' %}
with listed as (
    select
        {{ code | identifier }},
        max(name) as {{ kind | identifier }},
        {{ attributes }}
    from {{ source(source_name) }}
    where {{ code | identifier }} is not null
    group by {{ code | identifier }}
),

codes as (
    select {{ code | identifier }} from listed
    union
    select {{ code | identifier }} from {{ ref('marts.power_dim_customer') }}
    union
    select distinct {{ code | identifier }} from {{ ref('marts.power_sales') }}
)

select * replace (coalesce({{ kind | identifier }}, {{ code | identifier }}) as {{ kind | identifier }})
from codes
left join listed using ({{ code | identifier }})
order by {{ code | identifier }}
{%- endmacro %}

{# Bills that can be counted. #}
{% macro is_countable_bill() -%}
    (billed_on is not null and (try_cast(kwh as decimal(18, 4)) is not null or amount is not null))
{%- endmacro %}

{# Whether a bill's own months_covered can be believed. #}
{% macro states_its_period() -%}
    coalesce(round(months_covered) between 1 and {{ settings.max_months_covered }}, false)
{%- endmacro %}
