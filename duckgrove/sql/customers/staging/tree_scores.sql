-- Each tree beside its rivals, on the same held-out examples.
-- Grain: one row per tree and method.
--
-- method: own tree, pooled tree, majority class or same band as last period.
-- held_out_rows: Examples of held-out customers that the method was scored on.
-- accuracy: The share of them given the right class.
-- brier_score: The mean squared error of the class probabilities, from 0 (best) to 2.
-- is_used: Whether this method serves the product. Over all products, that is the pooled tree.
with class_shares as (
    select
        tree_id,
        label,
        count(*) filter (not is_held_out) as seen,
        seen / nullif(sum(seen) over (partition by tree_id), 0) as chance
    from {{ ref('staging.tree_examples') }}
    group by tree_id, label
),

majority as (
    select
        tree_id,
        label,
        row_number() over (partition by tree_id order by seen desc, label) = 1 as is_right,
        {{ brier('tree_id') }} as brier
    from class_shares
),

contests as (
    select
        own.tree_id,
        own.brier as own_brier,
        unnest([
            {method: if(own.tree_id = 0, null, 'own tree'), is_right: own.is_right, brier: own.brier},
            {method: 'pooled tree', is_right: pooled.is_right, brier: pooled.brier},
            {method: 'majority class', is_right: majority.is_right, brier: majority.brier},
            {
                method: if(predicts = 'next_band', 'same band as last period', null),
                is_right: examples.amount_band = examples.label,
                brier: if(examples.amount_band = examples.label, 0, 2)
            }
        ], recursive := true)
    from {{ ref('staging.tree_trials') }} as own
    inner join (
        select tree_id, product_id, customer_id, period, label, amount_band
        from {{ ref('staging.tree_examples') }}
    ) as examples using (tree_id, product_id, customer_id, period)
    inner join majority using (tree_id, label)
    inner join (from {{ ref('staging.tree_trials') }} where tree_id = 0) as pooled
        using (product_id, customer_id, period)
    cross join {{ ref('staging.customer_target') }}
),

scores as (
    select
        tree_id,
        method,
        count(*) as held_out_rows,
        count(*) filter (is_right) / count(*) as accuracy,
        sum(brier) / count(*) as brier_score,
        -- Among thousands of products some trees lead by luck, so a lead must be two standard errors.
        sum(brier - own_brier) > 2 * sqrt(sum((brier - own_brier) * (brier - own_brier))) as is_beaten
    from contests
    where method is not null
    group by tree_id, method
),

verdicts as (
    select
        tree_id,
        tree_id > 0
            and bool_and(is_beaten or method = 'own tree')
            and max(accuracy) filter (method = 'own tree') = max(accuracy) as has_won
    from scores
    group by tree_id
)

select
    tree_id,
    method,
    held_out_rows,
    accuracy,
    brier_score,
    method = if(has_won, 'own tree', 'pooled tree') as is_used
from scores
inner join verdicts using (tree_id)
