-- Which tree serves each product, and why.
-- Grain: one row per product ever ordered.
--
-- tree_id: The tree in models.customer_trees that serves the product; 0 is the pooled tree.
-- model: own tree, pooled tree, or none where there is nothing to learn from.
-- status: ok, or what the history lacks.
-- reason: Why the product has this model.
with pooled as (
    select count(*) > 0 as has_tree
    from {{ ref('models.customer_trees') }}
    where tree_id = 0 and status = 'ok'
),

history as (
    select
        case
            when not exists ({{ periods_known_at(0) }})
                then format(
                    'history too short: who buys again is learned from two full three-month '
                    || 'periods, and the orders cover {} of them; add orders back to {}',
                    count(*) filter (is_complete),
                    strftime(max(ends_on) filter (period = 0) + 1 - interval 6 months, '%Y-%m-%d')
                )
            when not (from pooled) or not exists (from {{ ref('staging.buyer_outcomes') }})
                then 'too few buyers: the periods before the latest have too few known customers'
            else 'ok'
        end as status
    from {{ ref('marts.customer_periods') }}
),

winners as (
    select tree_id, true as has_won
    from {{ ref('staging.tree_scores') }}
    where is_used and method = 'own tree'
)

select
    product_id,
    product_name,
    case when has_won then products.tree_id when has_tree then 0 end as tree_id,
    case when has_won then 'own tree' when has_tree then 'pooled tree' else 'none' end as model,
    learning_buyers,
    status,
    case
        when has_won then 'its tree beat the pooled tree and the naive answers on held-out customers'
        when not has_tree then 'nothing to learn from'
        when products.tree_id is null
            then format('a tree of its own needs {} buyers to learn from', {{ settings.min_buyers }})
        else 'its tree did not clearly beat the pooled tree and the naive answers'
    end as reason
from {{ ref('staging.product_trees') }} as products
left join winners using (tree_id)
left join {{ ref('staging.product_catalog') }} using (product_id)
cross join pooled
cross join history
order by product_id
