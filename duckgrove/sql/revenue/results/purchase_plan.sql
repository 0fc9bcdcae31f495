-- The money to spend on stock for each day: the forecast times each category's recent share.
-- Grain: one row per outlet, forecast day and category in recent use.
--
-- day: The day on which the stock is needed.
-- share: The category's stock as a share of recent revenue.
-- expected_amount: The stock needed if revenue is as forecast.
-- safety_margin: The further stock needed if revenue reaches the top of its interval.
-- amount: The money to spend: expected_amount and safety_margin together.
-- share_as_of: The last day of stock records behind the share.
with needs as (
    select
        outlet,
        day,
        category,
        share,
        (share * greatest(forecast, 0))::decimal(18, 2) as expected_amount,
        (share * greatest(upper, 0))::decimal(18, 2) as amount,
        last_record,
    from {{ ref('results.revenue_forecast') }}
    inner join {{ ref('staging.revenue_stock_shares') }} using (outlet)
    where origin is null
)

select
    outlet,
    day,
    category,
    share,
    expected_amount,
    amount - expected_amount as safety_margin,
    amount,
    last_record as share_as_of,
from needs
order by outlet, day, category
