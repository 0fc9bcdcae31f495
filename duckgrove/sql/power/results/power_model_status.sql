-- Which label the rules predict, and whether they beat the best naive answer.
-- Grain: one row.
--
-- accuracy: The published rules' accuracy on held-out customers.
-- baseline: The naive answer that did best on them.
-- baseline_accuracy: Its accuracy.
-- beats_baseline: Whether the rules lead by two standard errors, customer by customer.
-- verdict: The same in words.
-- classes_not_learned: The classes that power_class_quality does not find learned.
-- left_out: Columns that the rules may not use, because they restate the label.
with best_naive as (
    select model, accuracy
    from {{ ref('results.power_model_comparison') }}
    where is_naive
    order by accuracy desc, model
    limit 1
),

duel as (
    select
        avg((ours.prediction = ours.label)::integer) as accuracy,
        any_value(best_naive.model) as baseline,
        any_value(best_naive.accuracy) as baseline_accuracy,
        count(*) filter (ours.prediction = ours.label and naive.prediction <> ours.label) as wins,
        count(*) filter (ours.prediction <> ours.label and naive.prediction = ours.label) as losses,
    from {{ ref('staging.power_answers') }} as ours
    inner join {{ ref('staging.power_answers') }} as naive using (customer_id)
    inner join best_naive on naive.model = best_naive.model
    where ours.model = 'published rules'
)

select
    predicts,
    months_ahead,
    cut_off,
    accuracy,
    baseline,
    baseline_accuracy,
    wins - losses > 2 * sqrt(wins + losses) as beats_baseline,
    case
        when not exists (from {{ ref('results.power_rules') }}) then 'No rules: too few customers have ' ||
            case predicts
                when 'class' then 'a class'
                when 'arrears' then 'payments and bills with amounts on both sides of the cut-off'
                else 'bills on both sides of the cut-off'
            end
        when accuracy is null then 'The rules are untested: too few customers to hold any out'
        else format(
            'The rules {} "{}" on held-out customers: {:.1f}% right against {:.1f}%',
            case
                when beats_baseline then 'beat'
                when wins > losses then 'do not clearly beat'
                else 'do not beat'
            end,
            baseline, 100 * accuracy, 100 * baseline_accuracy
        )
    end as verdict,
    (
        select string_agg(class, ', ' order by class)
        from {{ ref('results.power_class_quality') }}
        where not is_learned
    ) as classes_not_learned,
    (
        select string_agg(attribute, ', ' order by attribute)
        from {{ ref('staging.power_attributes') }}
        where restates_label
    ) as left_out,
from {{ ref('staging.power_target') }}, duel
