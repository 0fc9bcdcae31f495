-- Bills or payments resume after more than a year without any. Is a date mistyped?
-- severity: warn
with days as (
    select billed_on as day from {{ ref('marts.power_sales') }}
    union all
    select paid_on from {{ ref('marts.power_payments') }}
)

{{ check_gaps_of_a_year('days') }}
