-- Next period's supply, shared among each product's current buyers after the reserve.
-- Grain: one row per product with a supply and buyer in the latest period.
--
-- quantity: Whole units set aside for the customer.
-- last_quantity: Units that the customer bought in the latest period.
-- method: What the shares follow: expected_amount, or pro_rata to the latest period's amounts.
-- importance_tier: The buyer's tier for the product: high, medium or low.
-- expected_amount: What the buyer is expected to spend on the product next period.
with claims as (
    select
        product_id,
        product_name,
        customer_id,
        importance_tier,
        classes.expected_amount,
        method,
        case
            when method = 'expected_amount'
                and sum(classes.expected_amount) over (partition by product_id) > 0
                then classes.expected_amount
            else amount
        end as weight,
        supply_quantity - round(supply_quantity * reserve_share)::bigint as units
    from {{ ref('results.customer_classes') }} as classes
    inner join {{ ref('staging.product_outlook') }} using (product_id)
    cross join (select method from {{ ref('results.allocation_backtest') }} where is_used)
    where supply_quantity is not null
)

select
    product_id,
    product_name,
    customer_id,
    allocated as quantity,
    latest.quantity as last_quantity,
    importance_tier,
    expected_amount,
    method
from ({{ whole_units('claims', ['product_id']) }})
inner join (
    select product_id, customer_id, quantity from {{ ref('marts.customer_products') }}
) as latest using (product_id, customer_id)
order by product_id, allocated desc, customer_id
