-- What each customer bought of each product in each period, net of returns.
-- Grain: one row per period, product and customer; orders with no customer share a blank one.
--
-- amount: Spent on the product in the period, net of returns.
-- quantity: Units bought in the period, net of returns.
-- order_count: Orders for the product in the period, not counting returns.
-- last_ordered_on: The day of the period's last order for the product.
with orders as (
    select distinct order_id, customer_id, ordered_on, period
    from {{ source('orders') }}
    inner join {{ ref('marts.customer_periods') }} on ordered_on between starts_on and ends_on
    where ordered_on <= {{ as_of }}::date and period >= 0
),

lines as (
    select
        order_id,
        product_id,
        coalesce(quantity, 0)::decimal(18, 4) as quantity,
        -- Some exports sign only the quantity of a return.
        coalesce(if(quantity < 0, -abs(amount), amount), 0) as amount
    from {{ source('order_lines') }}
    where product_id is not null
)

select
    period,
    product_id,
    customer_id,
    sum(amount)::decimal(18, 4) as amount,
    sum(quantity)::decimal(18, 4) as quantity,
    count(distinct order_id) filter (amount > 0) as order_count,
    max(ordered_on) filter (amount > 0) as last_ordered_on
from lines
inner join orders using (order_id)
group by period, product_id, customer_id
