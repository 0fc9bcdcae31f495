-- The examples of each tree. The pooled tree, 0, has every product's.
-- Grain: one row per tree, product, customer and period.
select tree_id, examples.*
from {{ ref('staging.buyer_examples') }} as examples
inner join {{ ref('staging.product_trees') }} using (product_id)
where tree_id is not null
union all
select 0 as tree_id, *
from {{ ref('staging.buyer_examples') }}
