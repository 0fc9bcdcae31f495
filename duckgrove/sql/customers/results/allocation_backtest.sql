-- The two ways to share supply, tried on the latest period with only what was known before it.
-- Each product's previous buyers share as many units as they went on to buy between them.
-- Grain: one row per method.
--
-- method: expected_amount (by the pooled tree) or pro_rata (to the amounts of the period before).
-- products: Products in the backtest.
-- fill_rate: The share of units, by value, that went to a customer who did buy them. Blank where the
--   history has fewer than three full periods.
-- is_used: Whether results.supply_allocation uses this method.
with outcomes as (
    select *, 0 as tree_id, {{ settings.max_conditions }} as depth
    from {{ ref('staging.buyer_outcomes') }}
),

scored as (from predict({{ ref('models.customer_backtest_tree') | string_literal }}, 'outcomes')),

earlier as (from scored where period in ({{ periods_known_at(1) }})),

rated as (
    select scored.*, carry_over
    from scored
    inner join (
        {{ rule_outlook('earlier', ref('models.customer_backtest_tree')) }}
    ) using (tree_id, rule_id)
    where period = 1
),

claims as (
    select
        product_id,
        method,
        if(method = 'pro_rata', amount, expected_amount) as weight,
        next_quantity,
        floor(sum(next_quantity) over product) as units,
        sum(next_amount) over product / nullif(sum(next_quantity) over product, 0) as unit_price
    from (select product_id, customer_id, amount, next_amount, next_quantity from rated)
    inner join (
        {{ expected_amounts('rated', ref('models.customer_backtest_tree')) }}
    ) using (product_id, customer_id)
    cross join unnest(['expected_amount', 'pro_rata']) as methods (method)
    window product as (partition by method, product_id)
),

scores as (
    select
        method,
        count(distinct product_id) as products,
        sum((least(allocated, next_quantity) * unit_price)::decimal(28, 4))
            / nullif(sum((next_quantity * unit_price)::decimal(28, 4)), 0) as fill_rate
    from ({{ whole_units('claims', ['method', 'product_id']) }})
    where units > 0
    group by method
)

select
    method,
    coalesce(products, 0) as products,
    fill_rate,
    case
        when not exists (
            from {{ ref('results.customer_classes') }} where expected_amount is not null
        ) then method = 'pro_rata'
        when {{ settings.allocation }} <> 'best' then method = {{ settings.allocation }}
        else row_number() over (order by fill_rate desc, method) = 1
    end as is_used
from unnest(['expected_amount', 'pro_rata']) as methods (method)
left join scores using (method)
order by method
