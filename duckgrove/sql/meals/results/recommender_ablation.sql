-- The paper's experiment: precision on later ratings, over time and with each stage removed.
-- Here the cap keeps a class's best liked dishes, three meals' worth, without regard to nutrition.
-- Grain: one row per variant and period. The row with no period covers them all.
--
-- variant: 'all stages', 'without' a stage, or 'popular only'.
-- period: The fifth of the rated days that is tested, from 2 to 5. Models learn from earlier ones.
-- first_day: The first day tested.
-- last_day: The last day tested.
-- ratings_tested: The period's ratings of dishes that were recommended to the child who rated.
-- precision: The share of those that are likes.
-- base_rate: The share of all the period's ratings that are likes.
{% set stages = {
    'all stages': none, 'without the blend': 'blend', 'without class FTRL': 'class_ftrl',
    'without child FTRL': 'child_ftrl', 'without the cap': 'cap',
    'without the fallback': 'fallback', 'popular only': 'taste',
} %}
-- With the period in their ids, children and classes are weighed afresh in each.
with trials as (
    select * replace ((period, child_id) as child_id, (period, class_id) as class_id)
    from {{ ref('staging.meal_trial_scores') }}
),

picks as (
    {% for variant, without in stages.items() %}
    (
        with weighed as ({{ weigh_dishes('from trials' | safe, without) }}),

        capped as (
            select class_id, dish_id
            from weighed
            group by class_id, dish_id
            {% if without not in ('cap', 'taste') %}
            qualify row_number() over (
                partition by class_id
                order by bool_or(is_in_pool) desc, sum(liking::decimal(5, 4)) desc, dish_id
            ) <= {{ 3 * settings.dishes_per_meal }}
            {% endif %}
        ),

        cooked as (
            select * {% if without == 'taste' %}replace (false as is_in_pool){% endif %}
            from weighed semi join capped using (class_id, dish_id)
        )

        select {{ variant }} as variant, child_id[1] as period, child_id[2] as child_id, dish_id
        from ({{ pick_dishes('from cooked' | safe) }})
        {% if without == 'fallback' %}where is_pick{% endif %}
    )
    {% if not loop.last %}union all{% endif %}
    {% endfor %}
)

select
    variant,
    period,
    min(rated_on) as first_day,
    max(rated_on) as last_day,
    count(picks.dish_id) as ratings_tested,
    round(avg(is_liked::integer) filter (picks.dish_id is not null), 4) as precision,
    round(avg(is_liked::integer), 4) as base_rate,
from {{ ref('staging.meal_trial_ratings') }}
cross join unnest({{ stages.keys() }}) as variants(variant)
left join picks using (variant, period, child_id, dish_id)
where period > 1
group by variant, rollup (period)
order by list_position({{ stages.keys() }}, variant), period
