-- The days to come that are not forecast, because the outlet is expected to be closed.
-- To open one, give it a calendar row with is_open = yes.
-- Grain: one row per trading outlet and closed day.
--
-- day: The closed day.
-- reason: The calendar's word, or the habit seen in the outlet's sales.
select outlet, day, closed_because as reason
from {{ ref('staging.revenue_outlook') }}
where day > {{ as_of }} and closed_because is not null
order by outlet, day
