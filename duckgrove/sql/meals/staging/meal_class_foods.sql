-- The kitchen's choice, with the dishes' figures.
-- Grain: one row per class, day, meal and dish.
from {{ ref('staging.meal_kitchen_choice') }}
join {{ ref('staging.meal_foods') }} using (meal, item)
