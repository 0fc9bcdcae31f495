-- These customers have bills or payments but are not in the customer file. They are kept.
-- severity: warn
select customer_id, kwh, billed_amount, paid_amount
from {{ ref('marts.power_customers') }}
where not is_listed
order by customer_id
