-- Each product's tree beside the pooled tree and the naive answers, on held-out customers.
-- Grain: one row per tree and method. Rows with no product and no group cover all products.
--
-- product_id: The product; blank for a group, and for all products together.
-- product_group: The product group, where trees are grown by group.
select
    tree_product_id as product_id,
    tree_group as product_group,
    tree_id,
    method,
    held_out_rows,
    accuracy,
    brier_score,
    is_used
from {{ ref('staging.tree_scores') }}
left join (
    select distinct tree_id, tree_product_id, tree_group from {{ ref('staging.product_trees') }}
) using (tree_id)
order by tree_id, brier_score, method
