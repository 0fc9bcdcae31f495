-- Every order is later than the customers as_of setting, which leaves nothing to build from.
-- severity: fail
select min(ordered_on) as first_ordered_on
from {{ source('orders') }}
having first_ordered_on > {{ as_of }}::date
