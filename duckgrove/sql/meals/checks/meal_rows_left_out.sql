-- These rows of the meals' files were left out.
-- severity: warn
select 'children' as source, concat_ws(' ', name, class_id, born_on) as "row", 'no child_id' as reason
from {{ source('children') }}
where child_id is null
union all
select 'dishes', name, 'no dish_id' from {{ source('dishes') }} where dish_id is null
union all
select distinct 'recipes', dish_id, 'the dish is not listed'
from {{ source('recipes') }}
anti join {{ ref('staging.meal_dishes') }} using (dish_id)
where dish_id is not null
union all
select
    'dish_ratings',
    concat_ws(' ', child_id, dish_id, rated_on, rating),
    case
        when child_id is null or dish_id is null or rated_on is null or rating is null
            then 'a cell is blank'
        when child_id not in (select child_id from {{ ref('staging.meal_children') }})
            then 'the child is not listed'
        when dish_id not in (select dish_id from {{ ref('staging.meal_dishes') }})
            then 'the dish is not listed'
        when rating not between worst and best then concat('off the scale of ', worst, ' to ', best)
    end as reason,
from {{ source('dish_ratings') }}, {{ ref('staging.meal_rating_scale') }}
where reason is not null
