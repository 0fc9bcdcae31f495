-- What each child's plan gives, beside their needs.
-- Grain: one row per child with a plan and nutrient.
--
-- amount: The daily average. NULL where a dish served does not state it.
-- share_of_need: The amount over the need.
-- highest_day: The most on any one day.
-- percent_of_energy: The part of the plan's energy that protein, fat or carbohydrate gives.
-- is_met: Energy is within 5% of the need; a range or ceiling is kept; any other nutrient reaches
--   90% of the need. Carbohydrate and sodium are reported, and not required.
{{ nutrition_of(ref('results.meal_plan')) }}
order by needs.child_id, list_position({{ nutrients }}, needs.nutrient)
