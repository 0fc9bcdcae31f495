-- The order history is too short to learn who buys again, so supply is shared pro rata.
-- severity: warn
select distinct status
from {{ ref('results.customer_model_status') }}
where status <> 'ok'
