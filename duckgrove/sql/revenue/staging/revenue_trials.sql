-- Each method's past forecasts, on the days for which all of them have one.
-- Grain: one row per model, compared outlet and day.
with answers as (
    select {{ settings.method }} as model, outlet, day, actual, forecast, lower, upper
    from {{ ref('results.revenue_backtest') }}
    inner join {{ ref('staging.revenue_activity') }} using (outlet)
    where size_rank <= {{ settings.comparison_outlets }}
    {% for method in COMPARED if method != settings.method -%}
    union all
    select {{ method }}, outlet, day, actual, forecast, lower, upper
    {{ backtested(method, [settings.comparison_outlets, settings.backtest_outlets] | min) }}
    {% endfor %}
)

from answers
qualify count(*) over (partition by outlet, day) = count(distinct model) over ()
