-- Each customer's buying across all products.
-- Grain: one row per period and customer who bought anything.
--
-- product_mix: mostly premium or mostly budget where over half the products bought are; else mixed.
-- customer_size: The fifth of customers that their spend on all products falls in, from very small
--   to very large.
with baskets as (
    select
        period,
        customer_id,
        sum(purchases.amount)::decimal(18, 4) as spend,
        case
            when 2 * count(*) filter (tier = 'premium') > count(*) then 'mostly premium'
            when 2 * count(*) filter (tier = 'budget') > count(*) then 'mostly budget'
            else 'mixed'
        end as product_mix
    from {{ ref('staging.customer_purchases') }} as purchases
    inner join {{ ref('marts.product_sales') }} using (product_id, period)
    where customer_id is not null and purchases.amount > 0
    group by period, customer_id
)

select
    period,
    customer_id,
    product_mix,
    {{ scale('customer_size') }}[{{ bin_of_five('max(bin) over (partition by period)') }}] as customer_size
from discretize('baskets', 'spend', bins := 5, group_by := ['period'])
