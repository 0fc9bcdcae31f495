-- The dishes that the kitchen may cook for each class: first those that let its hardest children
-- be fed, allergies included, then the best liked.
-- Grain: one row per class, day, meal and dish.
from choose_dishes(
    {{ ref('staging.meal_foods') | string_literal }},
    {{ ref('staging.meal_targets') | string_literal }},
    per_meal := {{ settings.dishes_per_meal }},
    days := {{ settings.days }},
    group_by := ['class_id'],
    options := {{ menu_options(ref('staging.meal_allowed'), {'person': 'child_id'}) }}
)
