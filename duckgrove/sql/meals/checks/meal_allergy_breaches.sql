-- The plan gives a child a dish that is not known to be safe for them.
--
-- This reads the finished plan and the cells as typed. It shares nothing with the choice of dishes,
-- and matches the cells item by item as well as through their readings.
with names as (
    select {{ plain_text('name') }} as item, unnest({{ listed_items('allergens') }}) as allergen
    from {{ source('allergen_names') }}
    where only_in_food_names is not true
),

typed as (
    select child_id, allergies as text from {{ source('children') }}
    where not {{ says_none('allergies', of_child=true) }}
    union
    select child_id, text from {{ ref('staging.meal_allergy_texts') }}
),

{% for cte, id, text, rows, readings in [
    ('avoided', 'child_id', 'text', 'typed' | safe, ref('staging.meal_children')),
    ('held', 'dish_id', 'allergens', source('dishes'), ref('staging.meal_dishes')),
] %}
{{ cte | safe }} as (
    select {{ id | safe }}, coalesce(allergen, cells.item) as allergen
    from (select {{ id | safe }}, unnest({{ listed_items(text) }}) as item from {{ rows }}) as cells
    left join names on names.item in (cells.item, regexp_replace(cells.item, 's$|过敏$', ''))
    -- Only the name of an allergen counts, and not a word such as "none".
    where allergen is not null
    union
    select {{ id | safe }}, replace(unnest(allergens), '_', ' ') from {{ readings }}
),
{% endfor %}

served as (select distinct child_id, dish_id from {{ ref('results.meal_plan') }})

select child_id, dish_id, 'it holds ' || allergen as breach
from served
join avoided using (child_id)
join held using (dish_id, allergen)
union all
select child_id, dish_id, 'its allergens are unknown'
from served
semi join typed using (child_id)
where dish_id in (select dish_id from {{ source('dishes') }} where coalesce(trim(allergens), '') = '')
    or dish_id not in (select dish_id from {{ ref('staging.meal_dishes') }} where allergens is not null)
union all
select child_id, dish_id, 'the child''s allergies are not recognised'
from served
anti join (from {{ ref('staging.meal_children') }} where allergens is not null) using (child_id)
