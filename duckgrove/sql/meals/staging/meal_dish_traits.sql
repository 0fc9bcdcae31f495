-- What the models of taste know of a dish.
-- Grain: one row per dish.
with heaviest as (
    select dish_id, first(ingredient order by grams desc nulls last, ingredient) as main_ingredient
    from ({{ solid_ingredients() }})
    group by dish_id
)

select
    dish_id,
    coalesce(course, '') as course,
    coalesce(main_ingredient, '') as main_ingredient,
    allergens,
    dish_id in (select dish_id from {{ ref('staging.meal_servings') }}) as is_served,
from {{ ref('staging.meal_dishes') }}
left join heaviest using (dish_id)
