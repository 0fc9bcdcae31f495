-- This stock has no sales for its outlet and day, so it is in daily_stock but not daily_revenue.
-- severity: warn
select outlet, day, sum(amount) as amount
from {{ ref('marts.daily_stock') }}
anti join {{ ref('staging.revenue_open_days') }} using (outlet, day)
group by outlet, day
order by all
