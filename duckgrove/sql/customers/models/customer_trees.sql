-- The ID3 trees, grown again on all customers at the depth that did best. The pooled tree is 0.
-- Grain: one row per tree.
with chosen as not materialized (
    select examples.*, coalesce(depth, 1) as depth
    from {{ ref('staging.tree_examples') }} as examples
    left join (select distinct tree_id, depth from {{ ref('staging.tree_trials') }}) using (tree_id)
)

{{ grow_trees('chosen', range(1, settings.max_conditions + 1)) }}
