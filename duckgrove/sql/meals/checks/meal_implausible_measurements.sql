-- These measurements are implausible, so the median child's were used.
-- severity: warn
select child_id, height_cm, weight_kg, measurement_problem
from {{ ref('marts.child_profiles') }}
where measurement_problem is not null
