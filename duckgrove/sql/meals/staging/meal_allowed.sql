-- The dishes that each child may have. One outside the class's pool counts for less, so it is
-- served only where nutrition calls for it.
-- Grain: one row per child and dish.
select class_id, child_id, dish_id as item, liking * if(is_in_pool, 1, 0.8) as liking
from {{ ref('marts.dish_preferences') }}
