-- These bills or payments are repeated, and each copy is counted. Was an export saved twice?
-- severity: warn
select 'power_sales' as source, customer_id, billed_on as day, kwh, amount, count(*) as copies
from {{ ref('marts.power_sales') }}
where kwh <> 0 or amount <> 0
group by customer_id, billed_on, meter_id, tariff_id, months_covered, kwh, amount
having count(*) > 1
union all
select 'power_payments', customer_id, paid_on, null, amount, count(*)
from {{ ref('marts.power_payments') }}
where amount <> 0
group by customer_id, paid_on, amount
having count(*) > 1
order by all
