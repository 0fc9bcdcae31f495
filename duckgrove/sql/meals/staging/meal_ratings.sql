-- The ratings to learn from. One above the middle of the scale is a like.
-- Grain: one row per rating, and two stand-ins with blank ids, so that models train without any.
select
    child_id,
    coalesce(class_id, '') as class_id,
    dish_id,
    course,
    main_ingredient,
    rated_on,
    (rating - worst) / (best - worst) as score,
    score > 0.5 as is_liked,
from (select distinct child_id, dish_id, rated_on, rating from {{ source('dish_ratings') }})
join {{ ref('staging.meal_children') }} using (child_id)
join {{ ref('staging.meal_dish_traits') }} using (dish_id)
cross join {{ ref('staging.meal_rating_scale') }}
where rated_on <= {{ as_of }} and rating between worst and best
union all
select '', '', '', '', '', {{ as_of }}, 1, true from range(2)
