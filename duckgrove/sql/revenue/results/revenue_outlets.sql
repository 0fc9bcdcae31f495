-- Every outlet: whether it is forecast, what was assumed, and how far to trust it.
-- Grain: one row per outlet.
--
-- status: 'forecast'; 'dormant'; 'closed' on every day ahead; or 'not forecast', with a note.
-- last_day: The outlet's last day with sales, up to as_of.
-- forecast_days: Its rows in revenue_forecast.
-- forecast_total: Their sum.
-- closed_days: Its rows in revenue_closed_days.
-- backtest_wape: Its past forecasts' absolute error over revenue; NULL if it was not backtested.
-- note: What to know before acting on its forecast.
with forecasts as (
    select
        outlet,
        count(*) as forecast_days,
        sum(forecast) as forecast_total,
        count(*) filter (is_weather_assumed) as assumed_days,
    from {{ ref('results.revenue_forecast') }}
    group by outlet
),

closures as (
    select outlet, count(*) as closed_days
    from {{ ref('results.revenue_closed_days') }}
    group by outlet
),

scores as (
    select outlet, sum(abs(forecast - actual)) / nullif(sum(abs(actual)), 0) as backtest_wape
    from {{ ref('results.revenue_backtest') }}
    group by outlet
),

refusals as (
    select outlet, max(status) as refusal
    from {{ ref('staging.revenue_predictions') }}
    where forecast is null
    group by outlet
)

select
    outlet,
    case
        when is_dormant then 'dormant'
        when forecast_days is not null then 'forecast'
        when closed_days = {{ settings.horizon_days }} then 'closed'
        else 'not forecast'
    end as status,
    first_day,
    last_day,
    open_days,
    coalesce(forecast_days, 0) as forecast_days,
    forecast_total::decimal(18, 2) as forecast_total,
    coalesce(closed_days, 0) as closed_days,
    backtest_wape,
    nullif(concat_ws(
        '; ',
        if(is_dormant or silent_days >= 7, 'no sales since ' || last_day, null),
        if(is_sporadic and not is_dormant, 'sales are usually over a week apart', null),
        if(status = 'not forecast', refusal, null),
        if(is_forecast and open_days < 28, 'under 28 days of history', null),
        if(is_forecast and is_partial, last_sale_on || ' looks incomplete, and is left out', null),
        if(assumed_days > 0, 'days with assumed weather: ' || assumed_days, null),
        {% if has_source('stock_issues') -%}
        if(
            forecast_days is not null
                and outlet not in (select outlet from {{ ref('results.purchase_plan') }}),
            'no stock records, so no purchase plan',
            null
        ),
        {% endif -%}
        null
    ), '') as note,
from {{ ref('staging.revenue_activity') }}
left join forecasts using (outlet)
left join closures using (outlet)
left join scores using (outlet)
left join refusals using (outlet)
order by outlet
