-- Orders with no customer count towards demand and the reserve, but not towards the rules.
-- severity: warn
select distinct order_id, ordered_on
from {{ source('orders') }}
where customer_id is null
order by all
