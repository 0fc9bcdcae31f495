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

counts as (
    select
        tree_id,
        depth,
        rule_id,
        label,
        count(*) filter (not is_held_out) as seen,
        count(*) filter (is_held_out) as held_out
    from predict({{ ref('models.customer_trial_trees') | string_literal }}, 'candidates')
    where rule_id is not null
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

best_depths as (
    select tree_id, depth
    from counts
    inner join errors using (tree_id, depth, rule_id, label)
    group by tree_id, depth
    -- Each further condition has to earn its place, by a fifth of a percent.
    qualify row_number() over (
        partition by tree_id order by sum(held_out * brier) * (500 + depth), depth
    ) = 1
),

held_out as (
    from {{ ref('staging.tree_examples') }}
    inner join best_depths using (tree_id)
    where is_held_out
)

select tree_id, depth, product_id, customer_id, period, prediction = label as is_right, brier
from predict({{ ref('models.customer_trial_trees') | string_literal }}, 'held_out')
inner join errors using (tree_id, depth, rule_id, label)
