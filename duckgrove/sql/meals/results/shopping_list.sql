-- What to buy for the week, for the dishes that have recipes. It allows nothing for waste.
-- Grain: one row per ingredient.
--
-- grams: The weight needed.
-- first_needed_on: The first day on which it is cooked.
-- dishes: How many dishes use it.
{% if not has_source('recipes') %}{{ skip('it needs recipes') }}{% endif %}
with shares as (
    select
        dish_id,
        ingredient,
        grams / coalesce({{ settings.recipe_yield }}, sum(grams) over (partition by dish_id)) as share,
    from {{ source('recipes') }}
    where grams > 0
)

select
    coalesce(ingredient, '(not named)') as ingredient,
    round(sum((share * orders.grams)::decimal(18, 4)), 1)::double as grams,
    min(day) as first_needed_on,
    count(distinct dish_id) as dishes,
from {{ ref('results.kitchen_orders') }} as orders
join shares using (dish_id)
group by all
order by grams desc, ingredient
