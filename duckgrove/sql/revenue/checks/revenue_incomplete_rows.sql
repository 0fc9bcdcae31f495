-- Sales or stock issues with no date or no amount are left out.
-- severity: warn
select 'sales' as source, paid_at::date as day, outlet, amount
from {{ source('sales') }}
where paid_at is null or amount is null
union all
select 'stock_issues', day, outlet, amount
from {{ source('stock_issues') }}
where day is null or amount is null
