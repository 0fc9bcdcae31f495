-- The examples of each tree. The pooled tree, 0, draws on every product's.
-- Grain: one row per tree, product, customer and period.
select tree_id, examples.*
from {{ ref('staging.buyer_examples') }} as examples
inner join {{ ref('staging.product_trees') }} using (product_id)
where tree_id is not null
union all
select 0 as tree_id, *
from {{ ref('staging.buyer_examples') }}
-- Past a million examples, a sample of customers teaches as much in far less memory.
where is_held_out or md5_number_upper(customer_id) % (
    select 1 + count(*) // 1_000_000 from {{ ref('staging.buyer_examples') }}
)::ubigint = 0
