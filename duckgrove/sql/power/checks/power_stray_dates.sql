-- Bills or payments resume after more than a year without any. Is a date mistyped?
-- severity: warn
with days as (
    select distinct billed_on as day from {{ ref('marts.power_sales') }}
    union
    select distinct paid_on from {{ ref('marts.power_payments') }}
)

select lag(day) over (order by day) as previous_day, day
from days
qualify day - previous_day > 366
order by day
