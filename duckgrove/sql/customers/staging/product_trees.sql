-- Which products have enough buyers for a tree of their own, or of their group.
-- Grain: one row per product ever ordered.
--
-- tree_product_id: The product that the tree is for; blank for a group's tree.
-- tree_group: The product group that the tree is for; blank for a product's tree.
-- learning_buyers: Customers that such a tree can learn from.
-- tree_id: The tree; blank where there are too few buyers. The pooled tree is 0.
with products as (
    select distinct
        product_id,
        if({{ settings.trees_by }} = 'product_group', product_group, null) as tree_group,
        if(tree_group is null, product_id, null) as tree_product_id
    from {{ ref('marts.product_sales') }}
    left join {{ ref('staging.product_catalog') }} using (product_id)
),

trees as (
    select
        tree_group,
        tree_product_id,
        count(distinct customer_id) as learning_buyers,
        learning_buyers >= {{ settings.min_buyers }} as has_enough
    from products
    left join {{ ref('staging.buyer_examples') }} using (product_id)
    group by tree_group, tree_product_id
)

select
    product_id,
    products.tree_product_id,
    products.tree_group,
    learning_buyers,
    if(
        has_enough,
        dense_rank() over (partition by has_enough order by trees.tree_group, trees.tree_product_id),
        null
    )::integer as tree_id
from products
inner join trees
    on trees.tree_group is not distinct from products.tree_group
    and trees.tree_product_id is not distinct from products.tree_product_id
