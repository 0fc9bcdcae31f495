-- An order id has more than one customer or day, so its lines would count twice. Give each order its own id.
-- severity: fail
select distinct order_id, customer_id, ordered_on
from {{ source('orders') }}
where order_id is not null
qualify count(distinct (customer_id, ordered_on)) over (partition by order_id) > 1
order by all
