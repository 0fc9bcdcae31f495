-- The published rules, four models and the naive answers, all on the same held-out customers.
-- Grain: one row per model; none if no customer could be held out.
--
-- model: The model, or the naive answer.
-- is_naive: True for an answer that needs no model.
-- accuracy: The share of held-out customers given the right class.
-- balanced_accuracy: The mean of the classes' recalls, in which a rare class counts in full.
-- training_customers: Customers that the model learned from.
-- held_out_customers: Customers that it was tested on.
-- seconds: How long each of the four took to train. It differs from run to run.
with classes as (
    select model, is_naive, count(*) as customers, count(*) filter (prediction = label) as hits
    from {{ ref('staging.power_answers') }}
    group by model, is_naive, label
),

scores as (
    select
        model,
        is_naive,
        sum(hits) / sum(customers) as accuracy,
        avg((hits / customers)::decimal(18, 15)) as balanced_accuracy,
        sum(customers) as held_out_customers,
    from classes
    group by model, is_naive
),

fits as (
    select 'published rules' as model, rows_used, null as seconds from {{ ref('models.power_tree') }}
    {% for step, name in CONTENDERS.items() -%}
    union all
    select {{ name }}, rows_used, seconds from {{ ref(step) }}
    {% endfor %}
)

select
    predicts,
    model,
    is_naive,
    accuracy,
    balanced_accuracy,
    rows_used as training_customers,
    held_out_customers,
    seconds,
from scores
left join fits using (model)
cross join {{ ref('staging.power_target') }}
order by accuracy desc, model
