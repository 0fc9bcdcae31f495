-- Products, with their tier in our three words.
-- Grain: one row per listed product.
--
-- product_name: The product's name.
-- listed_tier: The tier as the products file gives it.
select distinct on (product_id)
    product_id,
    name as product_name,
    product_group,
    price,
    tier as listed_tier,
    case
        when lower(trim(tier)) in {{ settings.premium_tiers | map('lower') | list }}::varchar[] then 'premium'
        when lower(trim(tier)) in {{ settings.standard_tiers | map('lower') | list }}::varchar[] then 'standard'
        when lower(trim(tier)) in {{ settings.budget_tiers | map('lower') | list }}::varchar[] then 'budget'
    end as tier
from {{ source('products') }}
where product_id is not null
order by all nulls last
