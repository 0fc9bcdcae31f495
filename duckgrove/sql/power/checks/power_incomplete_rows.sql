-- These rows lack a customer, a date or a quantity.
-- severity: warn
select
    'power_sales' as source,
    customer_id,
    billed_on as day,
    kwh,
    amount,
    {{ is_countable_bill() }} as is_counted,
from {{ source('power_sales') }}
where customer_id is null or billed_on is null or try_cast(kwh as decimal(18, 4)) is null
union all
select 'power_payments', customer_id, paid_on, null, amount, paid_on is not null and amount is not null
from {{ source('power_payments') }}
where customer_id is null or paid_on is null or amount is null
union all
select 'power_customers', null, null, null, null, false
from {{ source('power_customers') }}
where customer_id is null
