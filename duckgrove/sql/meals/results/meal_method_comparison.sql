-- The paper's differential evolution beside the plan, on a sample of the children.
-- Grain: one row per method and measure.
--
-- method: 'plan', or 'paper' for each meal's best dish sets by plain differential evolution.
-- measure: A nutrient, or liking.
-- children: The children compared.
-- mean_value: The mean daily amount, or the mean liking of the dishes served.
-- share_of_need: The mean of amount over need.
-- mean_error: The mean distance from the need, as a share of it. This is the paper's measure, and
--   it counts a harmless surplus as an error.
-- share_met: The share of the children whose need is met, as in results.meal_nutrition.
with paper_weeks as (from {{ ref('staging.meal_paper_weeks') }}),

plan_weeks as (
    from {{ ref('results.meal_plan') }}
    semi join {{ ref('staging.meal_compared_targets') }} using (child_id)
)

{% for method in ['plan', 'paper'] %}
select
    {{ method }} as method,
    nutrient as measure,
    count(*) as children,
    round(avg(amount::decimal(18, 3)), 3) as mean_value,
    round(avg(share_of_need::decimal(18, 4)), 4) as share_of_need,
    round(avg(abs(share_of_need - 1)::decimal(18, 4)), 4) as mean_error,
    round(avg(is_met::integer), 4) as share_met,
from ({{ nutrition_of((method ~ '_weeks') | safe) }})
group by nutrient
union all
select {{ method }}, 'liking', count(distinct child_id), round(avg(liking::decimal(5, 4)), 3), null, null, null
from (select child_id, dish_id from {{ method | safe }}_weeks)
join {{ ref('marts.dish_preferences') }} using (child_id, dish_id)
{% if loop.first %}union all{% endif %}
{% endfor %}
order by measure, method
