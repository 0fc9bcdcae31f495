-- Each child's week, from what the kitchen may cook for their class.
-- Grain: one row per child, day, meal and dish; one row with no dish for a child who cannot be fed.
select * exclude (item), item as dish_id
from plan_menu(
    {{ ref('staging.meal_class_foods') | string_literal }},
    {{ ref('staging.meal_targets') | string_literal }},
    days := {{ settings.days }},
    group_by := ['class_id', 'child_id'],
    options := {{ menu_options(ref('staging.meal_allowed')) }}
)
