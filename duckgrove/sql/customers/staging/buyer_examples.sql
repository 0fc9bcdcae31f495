-- The labelled buyers that trees learn from. A category is learned from the latest period, and the
-- next band from earlier ones.
-- Grain: one row per product, customer and period.
--
-- is_held_out: Whether the customer is among the three in ten kept back to judge trees.
with examples as (
    select product_id, customer_id, period, category as label, {{ features() }}
    from {{ ref('marts.customer_products') }}
    where (select predicts from {{ ref('staging.customer_target') }}) = 'category'
        and category is not null
    union all
    select product_id, customer_id, period, label, {{ features() }}
    from {{ ref('staging.buyer_outcomes') }}
    where (select predicts from {{ ref('staging.customer_target') }}) = 'next_band'
        and period in ({{ periods_known_at(0) }})
)

-- Unlike hash(), md5 is the same in every version of DuckDB.
select *, md5_number_lower(customer_id) % 10 < 3 as is_held_out
from examples
