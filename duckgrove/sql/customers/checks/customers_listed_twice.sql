-- Customers have several rows that differ; only one of each is used.
-- severity: warn
select customer_id, count(*) as versions
from (select distinct * from {{ source('customers') }})
group by customer_id
having versions > 1
order by customer_id
