-- How the paper's differential evolution closes in, on the largest meal of the sampled children's
-- first day.
-- Grain: one row per generation.
--
-- generation: The generation.
-- error: The mean, over the children, of their best meal's summed relative errors.
-- lowest_error: The least of the children's errors.
-- highest_error: The greatest.
with largest as (
    select meal, share / sum(share) over () as share
    from {{ ref('staging.meal_shares') }}
    where is_served
    order by share desc, meal
    limit 1
),

targets as (
    select child_id, nutrient, need * share as target, 1 as weight
    from {{ ref('marts.child_needs') }}
    semi join {{ ref('staging.meal_compared_targets') }} using (child_id, nutrient)
    cross join largest
    where need > 0
),

foods as (
    select child_id, foods.*
    from {{ ref('staging.meal_class_foods') }} as foods
    join {{ ref('staging.meal_allowed') }} using (class_id, item)
    where day = 1 and meal = (select meal from largest) and child_id in (select child_id from targets)
)

select
    generation,
    round(avg(error::decimal(18, 6)), 4) as error,
    round(min(error), 4) as lowest_error,
    round(max(error), 4) as highest_error,
from portion_convergence(
    'foods', 'targets', dishes := {{ settings.max_dishes }}, group_by := ['child_id'],
    options := {method: 'paper', min_dishes: 1}
)
where generation is not null
group by generation
order by generation
