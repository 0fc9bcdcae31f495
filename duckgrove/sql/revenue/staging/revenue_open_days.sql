-- The days on which each outlet traded.
-- Grain: one row per outlet and open day.
select days.*
from {{ ref('staging.revenue_days') }} as days
left join {{ ref('staging.revenue_calendar') }} as calendar using (outlet, day)
-- Files of daily totals write 0 for a closed day. Only the calendar can make that a true zero.
where days.revenue <> 0 or days.refunds <> 0 or calendar.is_open
