-- These children's plans fall short of their needs. Each row says by how much.
-- severity: warn
select child_id, class_id, allergies, detail
from {{ ref('results.meal_plan_status') }}
where status <> 'no plan' and (not meets_needs or regexp_matches(detail, '(^|; )no \w+ on '))
