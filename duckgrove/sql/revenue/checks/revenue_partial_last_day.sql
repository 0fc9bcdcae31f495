-- The last day of sales looks incomplete, so forecasts do not learn from it. See last_day.
-- severity: warn
select last_sale_on as day
from {{ ref('staging.revenue_cut_off') }}
where is_partial and {{ settings.last_day == 'auto' }}
