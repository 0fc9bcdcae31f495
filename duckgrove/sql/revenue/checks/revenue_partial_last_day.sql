-- The last day of sales looks incomplete, so forecasts do not learn from it. See last_day.
-- severity: warn
select outlet, last_sale_on as day
from {{ ref('staging.revenue_activity') }}
where is_partial and is_forecast and {{ settings.last_day == 'auto' }}
order by outlet
