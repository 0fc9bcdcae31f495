-- Each customer's class by the rules, from what was known on the as_of day.
-- Grain: one row per customer, those with no label or no bills included.
--
-- class: The class that the rules give; NULL if there was nothing to learn from.
-- probability: The chance that the class is right.
-- rule_id: The rule in power_rules; NULL where none applies, and rule then says why.
-- rule: The rule's conditions, in words.
-- known_class: The class in the customer file, where that is what the rules predict.
-- is_held_out: Whether the customer was kept from training, to test the rules.
select
    customer_id,
    target.predicts,
    scores.prediction as class,
    scores.probability,
    rule_id,
    case
        when scores.prediction is null then 'No rules: too few customers have a label to learn from'
        else coalesce(rules.rule, 'Several rules are averaged, for a value that none was learned from')
    end as rule,
    if(target.predicts = 'class', customers.class, null) as known_class,
    coalesce(labels.is_held_out, false) as is_held_out,
from (select customer_id, class from {{ ref('marts.power_customers') }}) as customers
left join {{ ref('staging.power_scores') }} as scores using (customer_id)
left join {{ ref('results.power_rules') }} as rules using (rule_id)
left join {{ ref('staging.power_labels') }} as labels using (customer_id)
cross join {{ ref('staging.power_target') }} as target
order by customer_id
