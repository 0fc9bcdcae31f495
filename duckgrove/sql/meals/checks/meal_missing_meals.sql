-- No dish can be served at these meals, so the plans cover only the rest of the day's needs.
-- severity: warn
select meal from {{ ref('staging.meal_shares') }} where not is_served and meal in {{ settings.meals }}
