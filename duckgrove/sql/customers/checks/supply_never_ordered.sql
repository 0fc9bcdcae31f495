-- The supply file names products that nobody has ordered; all of their supply is held in reserve.
-- severity: warn
select product_id, quantity
from {{ source('supply') }}
anti join {{ ref('marts.product_sales') }} using (product_id)
order by all
