-- Sales resume after more than a year without any. Is a date mistyped?
-- severity: warn
select lag(day) over (order by day) as previous_day, day
from (select distinct day from {{ ref('staging.revenue_open_days') }})
qualify day - previous_day > 366
order by day
