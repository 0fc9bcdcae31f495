-- The needs of the sample of children whom the paper's method also plans for.
-- Grain: one row per child and nutrient.
from {{ ref('staging.meal_targets') }}
where child_id in (
    select child_id from {{ ref('results.meal_plan') }}
    group by child_id
    order by md5(child_id)
    limit {{ settings.comparison_children }}
)
