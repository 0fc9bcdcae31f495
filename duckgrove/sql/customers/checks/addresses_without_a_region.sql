-- Addresses match no keyword, so their region is unknown. Add to the keyword settings.
-- severity: warn
select distinct customer_id, listed.address
from {{ source('customers') }} as listed
inner join {{ ref('staging.customer_profiles') }} as profiles using (customer_id)
where profiles.region = 'unknown' and listed.address is not null
order by all
