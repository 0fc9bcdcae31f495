-- Each product's expected demand, its supply, and the share to keep back.
-- Grain: one row per product that was ordered lately or has a supply.
--
-- expected_quantity: Units expected next period from everyone: a mean of the recent periods in which
--   each counts three times the one before it.
-- expected_amount: The same in money.
-- anonymous_quantity: The part of the expected units that comes from orders with no customer.
-- reserve_share: The share of supply meant for returning and new buyers and orders with no customer:
--   their share of past units, or the reserve_share setting.
-- supply_quantity: Whole units to share out: from the supply file or, without one, the expected units.
with recent as (
    select
        period,
        has_previous,
        (3 ** ({{ [settings.learning_periods, 12] | min }} - period))::bigint as weight
    from {{ ref('marts.customer_periods') }}
    where period between 0 and {{ [settings.learning_periods, 12] | min - 1 }}
        and (is_complete or period = 0)
),

sales as (
    -- A period with no sales counts as zero, but only once the product has been launched.
    select
        product_id,
        weight,
        has_previous and period < first_period as shows_repeats,
        greatest(amount, 0) as amount,
        greatest(quantity, 0) as quantity,
        greatest(least(coalesce(anonymous_quantity, 0), quantity), 0) as anonymous_quantity,
        greatest(least(coalesce(repeat_quantity, 0), quantity), 0) as repeat_quantity,
        if(period = 0, coalesce(buyers, 0), 0) as current_buyers,
        coalesce(buyers, 0) as buyers
    from (
        select product_id, max(period) as first_period
        from {{ ref('marts.product_sales') }}
        group by product_id
    )
    inner join recent on period <= first_period
    left join {{ ref('marts.product_sales') }} using (product_id, period)
),

products as (
    select
        product_id,
        sum(weight * quantity) / sum(weight) as expected_quantity,
        sum(weight * amount) / sum(weight) as expected_amount,
        sum(weight * anonymous_quantity) / sum(weight) as anonymous_quantity,
        sum(current_buyers) as current_buyers,
        coalesce(sum(buyers) filter (shows_repeats), 0) as evidence,
        (
            1 - sum(repeat_quantity) filter (shows_repeats)
            / nullif(sum(quantity) filter (shows_repeats), 0)
        )::decimal(9, 8) as own_share
    from sales
    group by product_id
),

usual as (
    select sum(evidence * own_share) / nullif(sum(evidence) filter (own_share is not null), 0) as usual_share
    from products
),

supply as (
    select product_id, greatest(floor(sum(quantity::decimal(18, 4))), 0) as supplied
    from {{ source('supply') }}
    where product_id is not null and quantity is not null
    group by product_id
)

select
    product_id,
    round(coalesce(expected_quantity, 0))::bigint as expected_quantity,
    coalesce(expected_amount, 0)::decimal(18, 4) as expected_amount,
    round(coalesce(anonymous_quantity, 0))::bigint as anonymous_quantity,
    round(
        case
            when coalesce(current_buyers, 0) = 0 then 1
            else coalesce(
                {{ settings.reserve_share }}::double,
                (evidence * own_share + {{ prior_rows() }} * usual_share) / (evidence + {{ prior_rows() }}),
                usual_share,
                products.anonymous_quantity / nullif(products.expected_quantity, 0),
                0
            )
        end,
        4
    ) as reserve_share,
    if(exists (from supply), supplied, round(products.expected_quantity))::bigint as supply_quantity
from products
full join supply using (product_id)
cross join usual
where products.expected_quantity > 0 or current_buyers > 0 or supplied is not null
