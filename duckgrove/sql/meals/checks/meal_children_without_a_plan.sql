-- These children have no meal plan. Each row says why.
-- severity: warn
select child_id, class_id, allergies, detail
from {{ ref('results.meal_plan_status') }}
where status = 'no plan'
