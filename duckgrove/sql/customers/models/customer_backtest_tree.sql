-- The pooled tree as it could have been grown one period ago.
-- Grain: one row per tree.
with earlier as (
    select *, 0 as tree_id, {{ settings.max_conditions }} as depth
    from {{ ref('staging.buyer_outcomes') }}
    where period in ({{ periods_known_at(1) }})
)

{{ grow_trees('earlier', [settings.max_conditions]) }}
