-- What each model and each naive answer says of the held-out customers.
-- Grain: one row per model and held-out customer.
with held_out as materialized (
    from {{ ref('staging.power_examples') }} where is_held_out
),

majority as (
    select label as usual_label
    from {{ ref('staging.power_examples') }}
    where not is_held_out
    group by label
    order by count(*) desc, label
    limit 1
)

select 'published rules' as model, false as is_naive, customer_id, label, prediction, rule_id
from ({{ classified('held_out') }})
inner join held_out using (customer_id)
{% for step, name in CONTENDERS.items() -%}
union all
select {{ name }}, false, customer_id, label, prediction, null
from predict({{ ref(step) | string_literal }}, 'held_out')
{% endfor -%}
union all
select 'most common class', true, customer_id, label, usual_label, null
from held_out, majority
union all
select 'same as before', true, customer_id, label, coalesce(same_as_before, usual_label), null
from held_out, majority, {{ ref('staging.power_target') }}
where predicts <> 'class'
