-- What each child eats. results.meal_plan_status says who has no plan, or one that misses a rule.
-- Grain: one row per child, day, meal and dish.
--
-- day: The date.
-- meal: The meal.
-- meal_number: The meal's place in the day, for sorting.
-- name: The dish's name.
-- course: The dish's course.
-- grams: The portion, as served.
-- liking: How much the child is expected to like the dish, from 0 to 1.
select
    child_id,
    {{ first_planned_day() }} + day - 1 as day,
    meal,
    dish_id,
    grams,
    name,
    course,
    week.class_id,
    list_position({{ meal_order }}, meal) as meal_number,
    liking,
from {{ ref('staging.meal_weeks') }} as week
join {{ ref('staging.meal_dishes') }} using (dish_id)
left join {{ ref('marts.dish_preferences') }} using (child_id, dish_id)
order by child_id, day, meal_number, list_position(['staple', 'main', 'vegetable'], course), dish_id
