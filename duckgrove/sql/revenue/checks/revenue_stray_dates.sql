-- Sales resume after more than a year without any. Is a date mistyped?
-- severity: warn
with days as (select day from {{ ref('staging.revenue_open_days') }})

{{ check_gaps_of_a_year('days') }}
