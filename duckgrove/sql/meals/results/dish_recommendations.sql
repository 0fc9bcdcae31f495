-- Each child's best dishes among those that the kitchen may cook for their class this week.
-- Grain: one row per child and rank.
--
-- rank: 1 is best.
-- name: The dish's name.
-- reason: 'own taste', or 'popular' where the child has too few picks of their own.
with cooked as (
    select preferences.*
    from {{ ref('marts.dish_preferences') }} as preferences
    semi join {{ ref('staging.meal_kitchen_choice') }} as choice
        on choice.class_id = preferences.class_id and choice.item = preferences.dish_id
)

select child_id, rank, dish_id, name, liking, if(is_pick, 'own taste', 'popular') as reason
from ({{ pick_dishes('from cooked' | safe) }})
join {{ ref('staging.meal_dishes') }} using (dish_id)
order by child_id, rank
