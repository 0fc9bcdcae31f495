-- A product's supply is blank, negative or a fraction; only its whole units are shared out.
-- severity: warn
select product_id, sum(quantity::decimal(28, 6)) as supply
from {{ source('supply') }}
group by product_id
having supply is null or supply < 0 or supply % 1 <> 0
order by all
