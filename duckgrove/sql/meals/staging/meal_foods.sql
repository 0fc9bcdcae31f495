-- The dishes as the optimisers take them.
-- Grain: one row per dish and meal served.
select dish_id as item, * exclude (dish_id, name, allergens, cost)
from {{ ref('staging.meal_servings') }}
