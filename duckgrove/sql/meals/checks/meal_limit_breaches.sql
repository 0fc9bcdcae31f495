-- The plan passes an upper limit, a portion's bounds, a meal's size or the kitchen's cap.
with plan as (from {{ ref('results.meal_plan') }})

select child_id as who, day, concat(nutrient, ' is ', amount, ', over ', at_most) as breach
from ({{ daily_amounts('plan' | safe) }})
join {{ ref('marts.child_needs') }} using (child_id, nutrient)
where amount > at_most + 1e-4
union all
select child_id, day, concat(grams, ' g of ', dish_id, ' cannot be served at ', meal)
from plan
left join {{ ref('staging.meal_servings') }} using (dish_id, meal)
where (grams between min_grams and max_grams) is not true
union all
select child_id, day, concat(meal, ' has ', count(*), ' dishes and ', sum(grams), ' g')
from plan
group by child_id, day, meal
having count(*) > {{ settings.max_dishes }} or sum(grams) > {{ settings.max_meal_grams }}
union all
select child.class_id, day, concat(meal, ' needs ', count(distinct dish_id), ' dishes cooked')
from plan
join {{ ref('staging.meal_children') }} as child using (child_id)
group by child.class_id, day, meal
having count(distinct dish_id) > {{ settings.dishes_per_meal }}
