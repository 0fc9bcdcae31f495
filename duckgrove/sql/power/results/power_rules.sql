-- The rules that classify customers, each with its record on customers whom it never saw.
-- Grain: one row per rule. No customer falls under two.
--
-- rule_id: The rule's number.
-- class: The class that the rule gives.
-- rule: The rule's conditions, in words.
-- customers: Customers under the rule on the as_of day.
-- row_count: Customers under it among those learned from, as they were on the cut-off.
-- support: row_count as a share of all customers learned from.
-- confidence: The share of row_count that was in the class.
-- lift: confidence over the class's share of all customers learned from.
-- held_out_customers: Held-out customers under the rule.
-- held_out_confidence: The share of them that was in the class.
-- condition: SQL that selects the rule's customers from marts.power_customers.
with wording as (
    select
        rule_id,
        string_agg(words, '; ' order by place) as rule,
        string_agg(condition, ' and ' order by place) as condition,
    from {{ ref('staging.power_rule_terms') }}
    group by rule_id
),

today as (
    select rule_id, count(*) as customers from {{ ref('staging.power_scores') }} group by rule_id
),

held_out as (
    select rule_id, count(*) as customers, count(*) filter (prediction = label) as hits
    from {{ ref('staging.power_answers') }}
    group by rule_id
)

select
    predicts,
    rule_id,
    prediction as class,
    coalesce(wording.rule, 'every customer') as rule,
    coalesce(today.customers, 0) as customers,
    row_count,
    support,
    confidence,
    lift,
    coalesce(held_out.customers, 0) as held_out_customers,
    held_out.hits / held_out.customers as held_out_confidence,
    coalesce(wording.condition, 'true') as condition,
from rules({{ ref('models.power_tree') | string_literal }})
left join wording using (rule_id)
left join today using (rule_id)
left join held_out using (rule_id)
cross join {{ ref('staging.power_target') }}
where exists (from today) and (row_count > 0 or today.customers > 0)
order by rule_id
