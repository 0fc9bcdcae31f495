-- Each model's answers under the paper's protocol, which knows the day's own visits and stock.
-- Grain: one row per model, compared outlet and test day.
{% set examples = ref('staging.revenue_paper_examples') -%}
with training_days as (
    select examples.*, n_estimators, max_features
    from {{ examples }} as examples
    inner join {{ ref('results.revenue_search_trials') }} using (outlet)
    where part = 1 and is_best
),

training as ({{ or_stand_in('training_days' | identifier) }}),

testing as (from {{ examples }} where part = 3),

-- The blend learns a series in its order, so its test days are the last fifth.
ordered_days as (
    select
        outlet,
        day,
        revenue as actual,
        if(ntile(5) over (partition by outlet order by day) < 5, revenue, null) as revenue,
        {% for name in SAME_DAY + PAPER_KNOWN if name != 'condition' -%}
        {{ name | identifier }},
        {% endfor %}
    from {{ examples }}
),

series as ({{ or_stand_in('ordered_days' | identifier) }})

select 'blend' as model, outlet, day, actual, forecast
from forecast(
    'series',
    {{ series_arguments('blend', (SAME_DAY + PAPER_KNOWN) | reject('eq', 'condition') | list) }}
)
inner join (select outlet, day, actual from ordered_days) using (outlet, day)
{% for model, algorithm in COMPARED.items() if algorithm -%}
union all
from (
    with fitted as (
        from train_regressor(
            'training',
            target := 'revenue',
            algorithm := {{ algorithm }},
            features := {{ ['year', 'month', 'day_of_month'] + SAME_DAY + PAPER_KNOWN }},
            group_by := ['outlet'],
            options := {
                {% if model == 'tuned_forest' -%}
                n_estimators: 'n_estimators', max_features: 'max_features',
                {% endif -%}
                log1p: true
            }
        )
    )

    select {{ model }}, outlet, day, revenue, prediction from predict('fitted', 'testing')
)
{% endfor -%}
union all
select 'same_weekday', testing.outlet, testing.day, testing.revenue, coalesce(earlier.revenue, usual)
from testing
asof left join {{ ref('marts.daily_revenue') }} as earlier
    on earlier.outlet = testing.outlet
    and earlier.weekday = isodow(testing.day)
    and earlier.day < testing.day
inner join (select outlet, median(revenue) as usual from training_days group by outlet) as levels
    on levels.outlet = testing.outlet
