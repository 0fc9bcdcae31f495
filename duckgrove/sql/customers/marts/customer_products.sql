-- Each product's buyers in the latest period, with everything that a rule may test.
-- Grain: one row per product and customer whose amount, net of returns, is above zero.
select {{ buyer_columns() }}
from {{ ref('staging.product_buyers') }}
where period = 0
order by product_id, customer_id
