-- The meals of a whole day: the three main ones, and the snacks that the catalogue has.
-- Grain: one row per meal.
with meals as (
    select
        unnest({{ settings.meal_shares.keys() }}) as meal,
        unnest({{ settings.meal_shares.values() }})::double as parts,
)

select
    meal,
    meal in (select meal from {{ ref('staging.meal_servings') }}) as is_served,
    parts,
    parts / sum(parts) over () as share,
from meals
where meal in ('breakfast', 'lunch', 'dinner')
    or meal in (select unnest(meals) from {{ ref('staging.meal_dishes') }})
