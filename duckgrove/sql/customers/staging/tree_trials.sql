-- How each tree, at its best depth, did on each held-out example.
-- Grain: one row per tree and held-out example.
--
-- depth: The most conditions in one of the tree's rules.
-- is_right: Whether the tree named the right class.
-- brier: The squared error of the tree's class probabilities, from 0 to 2.
with candidates as (
    select examples.*, depth::integer as depth
    from {{ ref('staging.tree_examples') }} as examples
    cross join range(1, {{ settings.max_conditions + 1 }}) as depths (depth)
),

scored as materialized (
    select tree_id, depth, rule_id, product_id, customer_id, period, is_held_out, label, prediction
    from predict({{ ref('models.customer_trial_trees') | string_literal }}, 'candidates')
    where rule_id is not null
),

counts as (
    select tree_id, depth, rule_id, label, count(*) filter (not is_held_out) as seen
    from scored
    group by all
),

class_shares as (
    select tree_id, depth, label,
        sum(seen) / sum(sum(seen)) over (partition by tree_id, depth) as share
    from counts
    group by tree_id, depth, label
),

chances as (
    select tree_id, depth, rule_id, label,
        (coalesce(seen, 0) + {{ prior_rows() }} * share) / (size + {{ prior_rows() }}) as chance
    from (select tree_id, depth, rule_id, sum(seen) as size from counts group by all)
    inner join class_shares using (tree_id, depth)
    left join counts using (tree_id, depth, rule_id, label)
),

errors as (
    select tree_id, depth, rule_id, label, {{ brier('tree_id', 'depth', 'rule_id') }} as brier
    from chances
),

trials as (
    select tree_id, depth, product_id, customer_id, period, prediction = label as is_right, brier
    from scored
    inner join errors using (tree_id, depth, rule_id, label)
    where is_held_out
),

best_depths as (
    select tree_id, depth
    from trials
    group by tree_id, depth
    -- Each further condition has to earn its place, by a fifth of a percent.
    qualify row_number() over (
        partition by tree_id order by sum(brier) * (500 + depth), depth
    ) = 1
)

from trials
semi join best_depths using (tree_id, depth)
