-- No dish lists these children's allergens. Make sure that the labels cover them.
-- severity: warn
select child_id, allergies
from {{ ref('staging.meal_children') }}
where allergens <> [] and not list_has_all(
    (select coalesce(flatten(list(allergens)), []) from {{ ref('staging.meal_dishes') }}), allergens
)
