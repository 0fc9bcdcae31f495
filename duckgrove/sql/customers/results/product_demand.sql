-- Next period's demand for each product, and where its supply goes.
-- Grain: one row per product that was ordered lately or has a supply.
--
-- starts_on: The first day of the period being planned.
-- ends_on: Its last day.
-- last_quantity: Units sold in the latest period, to everyone, net of returns.
-- expected_amount: The expected demand in money.
-- anonymous_quantity: The part of the expected units that comes from orders with no customer.
-- allocated_quantity: Units given to current buyers in results.supply_allocation.
-- reserve_quantity: Units kept for returning and new buyers and orders with no customer, with any odd
--   units that equal buyers could not share. With the allocated units, it adds up to the supply.
-- shortfall_quantity: Expected units that the supply does not cover.
-- status: ok, or why the figures are rough.
with allocated as (
    select product_id, sum(quantity)::bigint as units
    from {{ ref('results.supply_allocation') }}
    group by product_id
),

latest as (
    select product_id, quantity from {{ ref('marts.product_sales') }} where period = 0
)

select
    product_id,
    product_name,
    starts_on,
    ends_on,
    coalesce(latest.quantity, 0) as last_quantity,
    expected_quantity,
    expected_amount,
    anonymous_quantity,
    supply_quantity,
    coalesce(units, 0) as allocated_quantity,
    supply_quantity - allocated_quantity as reserve_quantity,
    reserve_share,
    expected_quantity - least(expected_quantity, coalesce(supply_quantity, 0)) as shortfall_quantity,
    case
        when not (select is_complete from {{ ref('marts.customer_periods') }} where period = 0)
            then 'history too short: the orders cover less than one period, so demand is understated'
        when supply_quantity is null then 'not in the supply file, so nothing is allocated'
        when {{ settings.reserve_share is none }}
            and not (select has_previous from {{ ref('marts.customer_periods') }} where period = 0)
            then 'history too short: it takes two full periods to size a reserve for returning and '
                || 'new buyers; set reserve_share to keep one'
        else 'ok'
    end as status
from {{ ref('staging.product_outlook') }}
left join allocated using (product_id)
left join latest using (product_id)
left join {{ ref('staging.product_catalog') }} using (product_id)
cross join (select starts_on, ends_on from {{ ref('marts.customer_periods') }} where period = -1)
order by expected_amount desc, product_id
