-- These dishes' allergens are unknown or look incomplete, so allergic children are kept from them.
-- severity: warn
select
    dish_id,
    name,
    label as allergens,
    case
        when label is null then 'blank; write none if it has none'
        when dish.allergens is null then 'not recognised; reword it, or add it to allergen_names'
        else 'its name, recipe or notes also suggest ' || array_to_string(undeclared, ', ')
    end as doubt,
from {{ ref('staging.meal_dishes') }} as dish
where dish.allergens is null or undeclared <> []
