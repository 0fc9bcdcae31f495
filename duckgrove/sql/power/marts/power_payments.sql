-- Payments received, up to the as_of day.
-- Grain: one row per payment.
select coalesce(customer_id, 'unknown') as customer_id, paid_on, amount
from {{ source('power_payments') }}
where paid_on <= {{ as_of }} and amount is not null
