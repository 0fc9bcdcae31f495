-- Every tree's rules, in words, with what became of the buyers they covered.
-- Grain: one row per tree and rule.
--
-- rule_id: The rule, unique across trees.
-- tree_rule_id: The rule's number within its tree, as predict() and rules() give it.
-- conditions: The rule's conditions in words.
-- condition: The same as SQL, which runs on marts.customer_products.
-- class: The commonest class under the rule: a category, or next period's band (none: no purchase).
-- row_count: Examples that the rule covered in training.
-- support: Their share of the tree's examples.
-- confidence: The share of them that had the rule's class.
-- lift: Confidence over that class's share of all the tree's examples.
-- rebuy_probability: The chance of buying the product again next period, from past buyers under the rule.
-- carry_over: What past buyers under the rule spent in the next period, for each 1 they had spent.
-- mean_next_amount: What they spent in the next period on average, counting those who bought nothing.
with grown as (
    from rules({{ ref('models.customer_trees') | string_literal }})
    where tree_id >= 0
),

outcomes as (
    select tree_id, depth, outcomes.*
    from {{ ref('staging.buyer_outcomes') }} as outcomes
    inner join (
        select product_id, unnest([0, tree_id]) as tree_id from {{ ref('staging.product_trees') }}
    ) using (product_id)
    inner join (select tree_id, depth from {{ ref('models.customer_trees') }}) using (tree_id)
    where period in ({{ periods_known_at(0) }})
),

scored as (from predict({{ ref('models.customer_trees') | string_literal }}, 'outcomes')),

phrases (feature, opening, closing, scale) as (
    values
        ('amount_band', 'spend on the product is ', '', {{ scale('amount_band') }}),
        ('frequency', 'ordered it ', '', {{ scale('frequency') }}),
        ('recency', 'last ordered it ', '', {{ scale('recency') }}),
        ('customer_size', 'overall size is ', '', {{ scale('customer_size') }}),
        ('previous_period', '', ' it the period before', {{ scale('previous_period') }}),
        ('product_mix', 'product mix is ', '', ['mostly budget', 'mixed', 'mostly premium'])
    union all
    select 'region', 'region is ', '', list(distinct region order by region)
    from {{ ref('staging.product_buyers') }}
    having count(distinct region) <= 3
),

shorter_ways as (
    select map {
        '3 to 5 times or 6 or more times': '3 or more times',
        'over 60 days ago or 31 to 60 days ago': 'over 30 days ago',
        '31 to 60 days ago or in the last 30 days': 'in the last 60 days'
    } as shorter
),

terms as (
    select
        tree_id,
        rule_id,
        condition,
        unnest(terms, recursive := true),
        generate_subscripts(terms, 1) as place
    from grown
),

worded as (
    select
        tree_id,
        rule_id,
        place,
        -- "Otherwise" reads better as the values that it leaves.
        list_filter(scale, lambda step: (step in "values") = (operator = 'in')) as steps,
        array_to_string(steps, ' or ') as listed_steps,
        replace(feature, '_', ' ') as subject,
        array_to_string("values", ' or ') as listed,
        case
            when operator = 'is null' then subject || ' is blank'
            when len(steps) > 2 and steps = scale[-len(steps):] then opening || 'at least ' || steps[1]
            when len(steps) > 2 and steps = scale[:len(steps)] then opening || 'at most ' || steps[-1]
            when len(steps) > 0 then opening || coalesce(shorter[listed_steps], listed_steps) || closing
            when operator = 'in' then subject || ' is ' || listed
            when len("values") = 0 then subject || ' is known'
            when operator = 'not in' then subject || ' is anything but ' || listed
            when operator = '<=' then subject || ' is at most ' || listed
            else subject || ' is over ' || listed
        end || if(operator not in ('is null', 'not in') and or_null, ' (or blank)', '') as phrase
    from terms
    left join phrases using (feature)
    cross join shorter_ways
),

sentences as (
    select tree_id, rule_id, string_agg(phrase, '; ' order by place) as conditions
    from worded
    group by tree_id, rule_id
)

select
    row_number() over (order by tree_id, grown.rule_id)::integer as rule_id,
    tree_id,
    grown.rule_id as tree_rule_id,
    coalesce(conditions, 'any buyer') as conditions,
    condition,
    prediction as class,
    row_count,
    support,
    confidence,
    lift,
    rebuy_probability,
    carry_over,
    mean_next_amount
from grown
left join sentences using (tree_id, rule_id)
left join ({{ rule_outlook('scored', ref('models.customer_trees')) }}) using (tree_id, rule_id)
