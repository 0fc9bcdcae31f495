-- Each product's buyers in the periods before the latest.
-- Grain: one row per period, product and customer whose amount, net of returns, is above zero.
select {{ buyer_columns() }}
from {{ ref('staging.product_buyers') }}
where period > 0
order by period, product_id, customer_id
