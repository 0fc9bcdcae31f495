-- The children's needs as the optimisers take them. Carbohydrate is the rest of the energy, and is
-- only reported.
-- Grain: one row per child and nutrient.
select
    class_id,
    child_id,
    nutrient,
    if(nutrient = 'energy', need, null) as target,
    -- The week's energy may be 3% off. These margins keep a range true as a share of it.
    at_least * if(average_at_most is null, 1, 1.035) as at_least,
    average_at_most * 0.965 as average_at_most,
    at_most,
    keep_low,
from {{ ref('marts.child_needs') }}
join {{ ref('staging.meal_children') }} using (child_id)
where nutrient <> 'carbohydrate'
