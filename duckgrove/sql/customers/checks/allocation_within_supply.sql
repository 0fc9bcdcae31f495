-- A product's allocation is negative or above its supply.
-- severity: fail
select product_id, supply_quantity, sum(quantity)::bigint as allocated_quantity
from {{ ref('results.supply_allocation') }}
left join {{ ref('staging.product_outlook') }} using (product_id)
group by product_id, supply_quantity
having allocated_quantity > coalesce(supply_quantity, 0) or min(quantity) < 0
order by product_id
