-- No child can be planned for. Each row says why.
select child_id, problem
from {{ ref('staging.meal_children') }}
qualify bool_and(problem is not null) over ()
