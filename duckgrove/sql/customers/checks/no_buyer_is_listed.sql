-- No customer in the orders is in the customers file, so rules cannot use regions or attributes.
-- severity: warn
select
    min(customer_id) as example_in_orders,
    (select min(customer_id) from {{ source('customers') }}) as example_in_customers
from {{ source('orders') }}
having count(customer_id) > 0
    and count(*) filter (customer_id in (select customer_id from {{ source('customers') }})) = 0
