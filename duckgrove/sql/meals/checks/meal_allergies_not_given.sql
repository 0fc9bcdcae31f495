-- The children's file has no allergies, so every child is planned as having none.
-- severity: warn
select count(*) as children
from {{ source('children') }}
having {{ not has_column('children', 'allergies') }}
    and not exists (from {{ ref('staging.meal_allergy_texts') }})
