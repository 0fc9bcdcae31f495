-- The dishes that can be served, by meal.
-- Grain: one row per dish and meal served.
select * exclude (meals, label, undeclared, named_after, is_available, problem)
from (
    select *, unnest(meals) as meal
    from {{ ref('staging.meal_dishes') }}
    where is_available and problem is null
)
where meal in {{ settings.meals }}
