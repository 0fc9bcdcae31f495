-- Each product's sales by period and kind of buyer. Its amounts add up to the order lines'.
-- Grain: one row per product and period with an order or a return.
--
-- amount: All sales, net of returns: the sum of the next three columns.
-- buyer_amount: Sales to buyers, who are the known customers with a net amount above zero.
-- anonymous_amount: Sales on orders with no customer.
-- refunded_amount: The net amount of customers who returned as much as they bought, or more.
-- quantity: All units, net of returns.
-- anonymous_quantity: Units on orders with no customer.
-- repeat_quantity: Units that went to buyers who had also bought the product the period before.
-- buyers: Known customers with a net amount above zero.
-- tier: premium, standard or budget: as listed, or else the third of the period's prices it falls in.
with purchases as (
    select
        purchase.*,
        purchase.customer_id is not null and purchase.amount > 0 as is_buyer,
        is_buyer and previous.amount > 0 as is_repeat
    from {{ ref('staging.customer_purchases') }} as purchase
    left join {{ ref('staging.customer_purchases') }} as previous
        on previous.product_id = purchase.product_id
        and previous.customer_id = purchase.customer_id
        and previous.period = purchase.period + 1
),

totals as (
    select
        product_id,
        period,
        sum(amount) as amount,
        sum(if(is_buyer, amount, 0)) as buyer_amount,
        sum(if(customer_id is null, amount, 0)) as anonymous_amount,
        sum(quantity) as quantity,
        sum(if(customer_id is null, quantity, 0)) as anonymous_quantity,
        sum(if(is_repeat, quantity, 0)) as repeat_quantity,
        count(*) filter (is_buyer) as buyers,
        sum(amount) filter (amount > 0) / nullif(sum(quantity) filter (amount > 0), 0) as price_paid
    from purchases
    group by product_id, period
),

priced as (
    select
        totals.*,
        tier,
        coalesce(price, price_paid) as unit_price,
        (rank() over by_price - 1 + count(*) over by_price) / 2
            / count(unit_price) over (partition by period) as price_standing
    from totals
    left join {{ ref('staging.product_catalog') }} using (product_id)
    window by_price as (partition by period order by unit_price nulls last)
)

select
    product_id,
    period,
    starts_on,
    ends_on,
    amount::decimal(18, 4) as amount,
    buyer_amount::decimal(18, 4) as buyer_amount,
    anonymous_amount::decimal(18, 4) as anonymous_amount,
    (amount - buyer_amount - anonymous_amount)::decimal(18, 4) as refunded_amount,
    quantity::decimal(18, 4) as quantity,
    anonymous_quantity::decimal(18, 4) as anonymous_quantity,
    repeat_quantity::decimal(18, 4) as repeat_quantity,
    buyers,
    case
        when tier is not null then tier
        when unit_price is null then 'standard'
        when price_standing > 2 / 3 then 'premium'
        when price_standing < 1 / 3 then 'budget'
        else 'standard'
    end as tier
from priced
inner join {{ ref('marts.customer_periods') }} using (period)
order by product_id, period
