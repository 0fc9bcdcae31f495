-- Each product's current buyers, most important first.
-- Grain: one row per product and buyer in the latest period.
--
-- importance_rank: The buyer's place for the product, by expected amount; 1 is the most important.
-- importance_tier: high for the product's top quarter by expected amount, low for its bottom two
--   fifths, else medium. Where expected amounts are equal or blank, the latest amount decides.
-- expected_amount: What the buyer is expected to spend on the product next period, allowing for the
--   chance that they buy nothing.
-- rule_id: The buyer's rule in results.customer_rules.
-- class: The class that the buyer's rule predicts: a category, or next period's band (none: no purchase).
-- amount: Spent on the product in the latest period, net of returns.
-- status: ok, or what the history lacks.
with buyers as (
    select tree_id, depth, product_id, customer_id, amount, {{ features() }}
    from {{ ref('marts.customer_products') }}
    inner join (
        select product_id, tree_id from {{ ref('results.customer_model_status') }}
    ) using (product_id)
    inner join (select tree_id, depth from {{ ref('models.customer_trees') }}) using (tree_id)
),

scored as (from predict({{ ref('models.customer_trees') | string_literal }}, 'buyers')),

rated as (
    select scored.*, carry_over
    from scored
    inner join (
        select tree_id, tree_rule_id as rule_id, carry_over from {{ ref('staging.tree_rules') }}
    ) using (tree_id, rule_id)
),

ruled as (
    select product_id, customer_id, rules.rule_id, rules.class, rules.rebuy_probability
    from scored
    inner join {{ ref('staging.tree_rules') }} as rules
        on rules.tree_id = scored.tree_id and rules.tree_rule_id = scored.rule_id
),

ranked as (
    select
        *,
        rank() over by_worth as importance_rank,
        1 - (importance_rank - 1 + count(*) over by_worth) / 2
            / count(*) over (partition by product_id) as standing
    from (
        select product_id, customer_id, amount, amount_band, region, category
        from {{ ref('marts.customer_products') }}
    )
    left join ruled using (product_id, customer_id)
    left join (
        {{ expected_amounts('rated', ref('models.customer_trees')) }}
    ) using (product_id, customer_id)
    window by_worth as (partition by product_id order by expected_amount desc, amount desc)
)

select
    product_id,
    product_name,
    customer_id,
    importance_rank,
    {{ importance_tier() }} as importance_tier,
    rebuy_probability,
    expected_amount,
    class,
    rule_id,
    amount,
    amount_band,
    region,
    category,
    model,
    status
from ranked
inner join {{ ref('results.customer_model_status') }} using (product_id)
order by product_id, importance_rank, customer_id
