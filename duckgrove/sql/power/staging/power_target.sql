-- What the rules predict, and the cut-off that parts their features from their label.
-- Grain: one row.
--
-- predicts: class, from the customer file; arrears; or consumption_band.
-- months_ahead: How far ahead the rules look; 0 for a class.
-- cut_off: The rules were learned from customers as they were known on this day.
with choice as (
    select
        case
            when {{ settings.label }} <> 'auto' then {{ settings.label }}
            when count(distinct class) > 1 then 'class'
            when {{ has_source('power_payments') and has_column('power_sales', 'amount') }} then 'arrears'
            else 'consumption_band'
        end as predicts
    from {{ ref('marts.power_dim_customer') }}
),

history as (
    select coalesce(date_diff('month', min(billed_on), {{ as_of }}) + 1, 0) as months
    from {{ ref('marts.power_sales') }}
)

select
    predicts,
    -- A short history is halved, so that there is something on each side.
    least(
        case predicts when 'class' then 0 when 'arrears' then {{ settings.arrears_months }} else 12 end,
        months // 2
    )::integer as months_ahead,
    ({{ as_of }} + 1 - to_months(months_ahead))::date - 1 as cut_off,
from choice, history
