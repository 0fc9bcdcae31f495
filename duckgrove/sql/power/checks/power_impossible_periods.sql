-- These bills claim under one month or over max_months_covered. Their periods come from their dates.
-- severity: warn
select customer_id, meter_id, billed_on, months_covered
from {{ source('power_sales') }}
where billed_on <= {{ as_of }} and months_covered is not null and not {{ states_its_period() }}
order by all
