-- Trees of each depth, grown without the held-out customers.
-- Grain: one row per tree and depth.
with candidates as not materialized (
    select examples.*, depth::integer as depth
    from {{ ref('staging.tree_examples') }} as examples
    cross join range(1, {{ settings.max_conditions + 1 }}) as depths (depth)
    where not is_held_out
)

{{ grow_trees('candidates', range(1, settings.max_conditions + 1)) }}
