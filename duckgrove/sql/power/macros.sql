{# The columns of marts.power_customers and marts.power_sales, which a user's own must not displace. #}
{% set CUSTOMER_COLUMNS = [
    'customer_id', 'region_id', 'tariff_id', 'class', 'is_listed', 'meters', 'bills',
    'first_billed_on', 'last_billed_on', 'kwh', 'kwh_last_year', 'kwh_per_month',
    'kwh_per_month_year_before', 'billing_months', 'billed_amount', 'paid_amount', 'balance',
    'overdue_amount', 'last_paid_on', 'kwh_trend', 'jun_aug_ratio', 'dec_feb_ratio', 'bills_due',
    'late_bills', 'late_share', 'overdue_share', 'known_on',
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

{# Sales by month of use and by `keys`, columns of `bills`, each bill spread over its months. #}
{% macro sales_by_month(bills, keys) -%}
with periods as (
    -- Adding up first leaves thousands of rows to spread instead of millions.
    select {{ keys | map('identifier') | join(', ') }}, first_month, months_covered,
        sum(kwh) as kwh, sum(amount) as amount
    from {{ bills }}
    group by all
),

months as (
    select *, unnest(range(months_covered))::integer as months_before
    from periods
)

select
    (first_month + to_months(months_before))::date as month,
    {{ keys | map('identifier') | join(', ') }},
    -- Rounding the running total, not each part, makes the parts add up exactly.
    {% for measure in ['kwh', 'amount'] | map('identifier') -%}
    sum(
        if(
            months_before + 1 = months_covered,
            {{ measure }},
            ({{ measure }} * (months_before + 1) / months_covered)::decimal(38, 4)
        )
        - ({{ measure }} * months_before / months_covered)::decimal(38, 4)
    )::decimal(18, 4) as {{ measure }},
    {% endfor %}
from months
group by all
{%- endmacro %}

{# Bills as they stood on each day of staging.power_cut_offs. A first bill's period may have been
   inferred from the second, so it is one month until the second has come. #}
{% macro known_bills() -%}
    select
        cut_offs.known_on,
        bills.customer_id,
        bills.meter_id,
        bills.billed_on,
        bills.due_on,
        bills.kwh,
        bills.amount,
        if(bills.is_period_inferred and early.inferred_on > cut_offs.known_on, 1, bills.months_covered)
            as months_covered,
    from {{ ref('marts.power_sales') }} as bills
    left join (from {{ ref('staging.power_inferred_periods') }} where inferred_on > billed_on) as early
        on bills.customer_id = early.customer_id
        and bills.billed_on = early.billed_on
        and bills.meter_id is not distinct from early.meter_id
    cross join {{ ref('staging.power_cut_offs') }} as cut_offs
    where bills.billed_on <= cut_offs.known_on
{%- endmacro %}

{# Calls its body with the header, the name in marts.power_customers and the source of each of the
   user's further columns. Joining a name's letters turns a macro's SQL back into text. #}
{% macro each_attribute() -%}
    {%- set own = extra_columns('power_customers') | list -%}
    {%- set taken = CUSTOMER_COLUMNS + own -%}
    {%- for header in own -%}
        {%- set name = unused_name(header, 'customer', CUSTOMER_COLUMNS + own | reject('eq', header) | list) -%}
        {{ caller(header, ''.join(name), 'power_customers') }}
    {%- endfor -%}
    {%- for header in extra_columns('power_sales') -%}
        {{ caller(header, ''.join(unused_name('latest_' ~ header, 'bill', taken)), 'power_sales') }}
    {%- endfor -%}
{%- endmacro %}

{# The figures that rules may test: their words, unit, and the factor that gives that unit. #}
{% set FIGURES = {
    'kwh_per_month': ['monthly use', ' kWh', 1],
    'kwh_per_month_year_before': ['monthly use a year earlier', ' kWh', 1],
    'kwh_trend': ['the change in use over a year', '%', 100],
    'jun_aug_ratio': ['use in June to August', '% of usual', 100],
    'dec_feb_ratio': ['use in December to February', '% of usual', 100],
    'billing_months': ['the billing interval', ' month(s)', 1],
    'meters': ['the number of meters', '', 1],
    'late_share': ['the share of bills paid late', '%', 100],
    'overdue_share': ['overdue money', '% of a usual bill', 100],
} %}

{# C5.0 sends a NULL down every branch, and then no one rule applies. A number below all others
   keeps it on one path, and lets a rule test for it. #}
{% set UNKNOWN_NUMBER = -1e15 %}
{% set UNKNOWN_TEXT = '(unknown)' %}
{% macro filled_features() -%}
    coalesce(columns('^number:'), {{ UNKNOWN_NUMBER }}), columns('^text:')
{%- endmacro %}

{# The paper's four models: their steps and names. #}
{% set CONTENDERS = {
    'staging.power_trial_c50': 'C5.0',
    'staging.power_trial_log_free': 'log-free C5.0',
    'staging.power_trial_id3': 'ID3',
    'staging.power_trial_mlp': 'back-propagation',
} %}

{# A model row and the seconds that it took. now() stays at the statement's start, while a new
   version 7 UUID holds the present time. #}
{% macro train_contender(algorithm, options=none) -%}
with fitted as materialized (
    from train_classifier(
        {{ ref('staging.power_trial_examples') | string_literal }},
        target := 'label',
        algorithm := {{ algorithm }},
        options := {{ options }}
    )
)

select *, round(epoch(uuid_extract_timestamp(uuidv7())) - epoch(now()), 3) as seconds
from fitted
where exists (from {{ ref('staging.power_warm_up') }})
{%- endmacro %}

{# Scores `rows`, which have the features' columns, by the published tree. #}
{% macro classified(rows) -%}
    from (
        with filled as (
            select customer_id, min_cases, {{ filled_features() }}
            from {{ rows | identifier }}, (select min_cases from {{ ref('models.power_tree') }})
        )

        select customer_id, prediction, probability, rule_id, note
        from predict({{ ref('models.power_tree') | string_literal }}, 'filled')
    )
{%- endmacro %}
