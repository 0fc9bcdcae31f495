-- Order lines with no dated order or no product are left out; a blank quantity or amount counts as zero.
-- severity: warn
select
    order_id,
    product_id,
    quantity,
    amount,
    case
        when dated.order_id is null then 'no dated order'
        when product_id is null then 'no product'
        when quantity is null then 'no quantity'
        when amount is null then 'no amount'
    end as problem
from {{ source('order_lines') }}
left join (
    select distinct order_id from {{ source('orders') }} where ordered_on is not null
) as dated using (order_id)
where problem is not null
order by all
