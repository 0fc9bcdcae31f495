-- These customers have rows that disagree, which are merged into one.
-- severity: warn
select customer_id, count(*) as versions
from (select distinct * from {{ source('power_customers') }})
where customer_id is not null
group by customer_id
having count(*) > 1
order by customer_id
