-- Whether each bill was paid in time. Payments and credits settle the oldest bills first.
-- Grain: one row per customer and due date whose days of grace have run out.
--
-- deadline: The last day of grace. Nothing dated later has a part in the row.
-- is_late: Whether over 5% of the bill was unpaid by then, which lets a rounded payment pass.
with movements as (
    select
        customer_id,
        if(amount > 0, greatest(due_on, billed_on) + {{ settings.grace_days }}, billed_on) as day,
        amount as change,
        amount > 0 as is_bill,
    from {{ ref('marts.power_sales') }}
    where {{ has_source('power_payments') }} and amount is not null
    union all
    select customer_id, paid_on, -amount, false
    from {{ ref('marts.power_payments') }}
),

accounts as (
    select
        customer_id,
        day,
        is_bill,
        sum(if(is_bill, change, 0)) over (account range current row) as amount,
        sum(change) over account as unpaid,
    from movements
    where day <= {{ as_of }}
    window account as (partition by customer_id order by day)
    qualify is_bill
)

select distinct customer_id, day as deadline, unpaid > 0.05 * amount as is_late
from accounts
