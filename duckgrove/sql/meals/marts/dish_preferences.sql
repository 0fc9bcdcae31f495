-- How much each child is expected to like each dish that they may be served.
-- Grain: one row per child and dish. A dish that is unsafe for the child, or unavailable, has none.
--
-- blend_score: The dish's place in the child's list by the blend, from 1 (first) to 0 (last).
-- class_chance: The chance of a like, by the class's FTRL model.
-- child_chance: The chance of a like, by the child's FTRL model.
-- popularity: The smoothed share of all the dish's ratings that are likes.
-- is_in_pool: Whether the dish is in the class's pool, once the class's model has narrowed it.
-- liking: The mean of the three models' figures. With none, popularity, or else 0.5.
select * exclude (course)
from ({{ weigh_dishes(score_dishes(
    ('from ' ~ ref('staging.meal_children') ~ ' where problem is null') | safe,
    ('from ' ~ ref('staging.meal_ratings')) | safe,
    ref('models.dish_recommender') | string_literal,
    ref('models.class_tastes') | string_literal,
    ref('models.child_tastes') | string_literal,
)) }})
