-- These dishes are left out of every plan. Each row says why.
-- severity: warn
select dish_id, name, problem from {{ ref('staging.meal_dishes') }} where problem is not null
