-- The dishes as the optimisers take them.
-- Grain: one row per dish and meal served.
--
-- made_of: What makes two dishes alike: each ingredient that is a fifth of the recipe without its
--   water, and any egg, soy or seafood in the name. A drink goes with anything.
with principal as (
    select dish_id, ingredient
    from ({{ solid_ingredients() }})
    qualify 5 * grams >= sum(grams::decimal(18, 4)) over (partition by dish_id)
    union
    select dish_id, unnest(list_intersect(named_after, ['egg', 'soy', 'fish', 'crustaceans']))
    from {{ ref('staging.meal_dishes') }}
)

select
    dish_id as item,
    * exclude (dish_id, name, allergens, cost, made_of),
    if(course = 'drink', null, made_of) as made_of,
from {{ ref('staging.meal_servings') }}
left join (
    select dish_id, string_agg(ingredient, ';' order by ingredient) as made_of
    from principal
    group by dish_id
) using (dish_id)
