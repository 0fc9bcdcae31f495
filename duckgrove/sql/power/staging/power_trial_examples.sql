-- The rows that each of the compared models learns from.
-- Grain: one row per customer, up to the comparison_customers setting.
select label, columns('^(number|text):')
from {{ ref('staging.power_examples') }}
where not is_held_out and draw <= {{ settings.comparison_customers }}
