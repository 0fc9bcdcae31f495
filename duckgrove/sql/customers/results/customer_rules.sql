-- If-then rules that say which buyers matter, the most valuable first within each tree.
-- Grain: one row per rule. The pooled tree's rules have no product and no group.
--
-- product_id: The product that the rule is for; blank for the pooled tree and for a group's.
-- product_group: The product group that the rule is for, where trees are grown by group.
-- model: own tree or pooled tree.
-- is_used: Whether the rule's tree serves any product. An own tree that did not win is only shown.
-- description: The rule as a sentence.
-- importance_tier: high for the rules that cover the tree's top quarter of buyers by expected amount,
--   low for its bottom two fifths, else medium.
-- expected_amount: What a buyer under the rule went on to spend on the product in the next period, on
--   average, counting those who bought nothing.
-- current_buyers: Rows of results.customer_classes that the rule serves.
-- tree_id: The tree in models.customer_trees; 0 is the pooled tree.
-- rule_id: The rule, unique in this table.
with ranked as (
    select
        *,
        (
            sum(row_count) over (tree order by mean_next_amount nulls first)
            - sum(row_count) over (partition by tree_id, mean_next_amount) / 2
        ) / sum(row_count) over tree as standing
    from {{ ref('staging.tree_rules') }}
    window tree as (partition by tree_id)
),

trees as (
    select distinct tree_id, tree_product_id as product_id, tree_group as product_group
    from {{ ref('staging.product_trees') }}
),

served as (
    select rule_id, count(*) as current_buyers
    from {{ ref('results.customer_classes') }}
    group by rule_id
)

select
    product_id,
    product_name,
    trees.product_group,
    rule_id,
    if(tree_id = 0, 'pooled tree', 'own tree') as model,
    tree_id in (
        select tree_id from {{ ref('results.customer_model_status') }} where tree_id is not null
    ) as is_used,
    upper(conditions[1]) || conditions[2:] || ' → ' || concat_ws(
        '; ',
        if(predicts = 'category', format('category {} ({:.0f}%)', class, 100 * confidence), null),
        format(
            '{:.0f}% buy again, and a buyer is worth {:,.2f} next period',
            100 * rebuy_probability,
            mean_next_amount::double
        )
    ) || if(row_count < 30, format(' (from only {} examples)', row_count), '') as description,
    if(mean_next_amount is null, null, {{ importance_tier() }}) as importance_tier,
    rebuy_probability,
    mean_next_amount as expected_amount,
    class,
    support,
    confidence,
    lift,
    row_count,
    coalesce(current_buyers, 0) as current_buyers,
    condition,
    tree_id
from ranked
left join trees using (tree_id)
left join (
    select product_id, product_name from {{ ref('staging.product_catalog') }}
) using (product_id)
left join served using (rule_id)
cross join {{ ref('staging.customer_target') }}
-- A tree gathers its pruned branches into leftover rules, which matter only if a buyer falls there.
where support >= {{ settings.min_support }} or served.current_buyers > 0
order by is_used desc, tree_id, expected_amount desc, rule_id
