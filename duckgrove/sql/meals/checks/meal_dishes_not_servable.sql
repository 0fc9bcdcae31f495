-- No dish can be served. Each row says why.
select
    dish_id,
    name,
    coalesce(problem, if(is_available, 'it suits none of the meals served', 'not available')) as problem,
from {{ ref('staging.meal_dishes') }}
where not exists (from {{ ref('staging.meal_servings') }})
