-- The sampled children's weeks by the paper's method, from the same choice of dishes. Nobody eats them.
-- Grain: one row per child, day, meal and dish.
with foods as (
    from {{ ref('staging.meal_class_foods') }}
    semi join {{ ref('staging.meal_compared_targets') }} using (class_id)
),

allowed as (
    from {{ ref('staging.meal_allowed') }}
    semi join {{ ref('staging.meal_compared_targets') }} using (child_id)
)

select child_id, day, meal, item as dish_id, grams
from plan_menu(
    'foods',
    {{ ref('staging.meal_compared_targets') | string_literal }},
    days := {{ settings.days }},
    group_by := ['class_id', 'child_id'],
    options := {{ menu_options('allowed', {'method': 'paper'}) }}
)
where item is not null
