-- Every sale is later than as_of, so there is no revenue to show. Set a later as_of.
select {{ as_of }} as as_of, min(paid_at)::date as first_sale_on
from {{ source('sales') }}
having first_sale_on > {{ as_of }}
