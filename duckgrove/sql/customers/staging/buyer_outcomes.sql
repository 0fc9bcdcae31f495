-- Past buyers beside what they did in the following period.
-- Grain: one row per product, customer and period that the trees or the backtest learn from.
--
-- label: The customer's category, or their band in the following period with none for no purchase.
-- next_amount: Spent on the product in the following period.
-- next_quantity: Units bought in the following period.
with following as (
    select
        product_id,
        customer_id,
        period + 1 as period,
        amount_band as label,
        amount as next_amount,
        quantity as next_quantity
    from {{ ref('staging.product_buyers') }}
)

select
    product_id,
    customer_id,
    period,
    amount,
    quantity,
    {{ features() }},
    if(
        (select predicts from {{ ref('staging.customer_target') }}) = 'category',
        category,
        coalesce(label, 'none')
    ) as label,
    coalesce(next_amount, 0) as next_amount,
    greatest(next_quantity, 0) as next_quantity
from {{ ref('marts.customer_product_history') }}
left join following using (product_id, customer_id, period)
where period in ({{ periods_known_at(0) }} union {{ periods_known_at(1) }})
