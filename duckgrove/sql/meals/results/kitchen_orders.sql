-- What to cook for each class.
-- Grain: one row per day, meal, class and dish.
--
-- class_id: The class.
-- name: The dish's name.
-- servings: The children who get it.
-- grams: Their portions together.
-- cost: The cost of those grams.
-- allergens: The dish's allergens, none, or unknown.
-- allergic_children: The children with an allergy who get this dish. Guard theirs from other food.
-- never_serve_to: The class's children for whom it is unsafe, or whose allergy is not recognised.
with allergic as (
    select child_id, class_id, allergens, concat_ws(' ', child_id, name, '(' || allergies || ')') as tag
    from {{ ref('staging.meal_children') }}
    where allergies is not null
),

orders as (
    select
        day, meal, child.class_id, dish_id,
        count(*) as servings,
        sum(grams) as grams,
        string_agg(tag, '; ' order by tag) as allergic_children,
    from {{ ref('results.meal_plan') }} as plan
    join {{ ref('staging.meal_children') }} as child using (child_id)
    left join allergic using (child_id)
    group by all
),

barred as (
    select class_id, dish_id, string_agg(tag, '; ' order by tag) as never_serve_to
    from allergic as child
    join {{ ref('staging.meal_dishes') }} as dish on not {{ is_safe_for_child() }}
    group by class_id, dish_id
)

select
    day,
    meal,
    class_id,
    dish_id,
    name,
    servings,
    grams,
    (grams * cost / 100)::decimal(18, 2) as cost,
    if(allergens = [], 'none', coalesce(array_to_string(allergens, ';'), 'unknown')) as allergens,
    allergic_children,
    never_serve_to,
    list_position({{ meal_order }}, meal) as meal_number,
from orders
join {{ ref('staging.meal_dishes') }} using (dish_id)
left join barred using (class_id, dish_id)
order by day, meal_number, class_id, dish_id
