-- These rows have no id, and may belong to the row above, as merged cells do. Fill in the ids, or
-- an allergy or an ingredient would be lost.
select 'children' as source, text as cell
from {{ ref('staging.meal_allergy_texts') }}
where child_id is null
union all
select 'dishes', allergens
from {{ source('dishes') }}
where dish_id is null and energy is null and not {{ says_none('allergens') }}
union all
select 'recipes', ingredient
from {{ source('recipes') }}
where dish_id is null and ingredient is not null
