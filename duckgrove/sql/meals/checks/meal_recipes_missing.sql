-- These dishes are in the plan but have no whole recipe, so the shopping list is short.
-- severity: warn
select distinct dish_id, name
from {{ ref('results.kitchen_orders') }}
anti join (
    select dish_id from {{ source('recipes') }}
    group by dish_id
    having bool_and(coalesce(grams >= 0, false)) and sum(grams) > 0
) using (dish_id)
where {{ has_source('recipes') }}
