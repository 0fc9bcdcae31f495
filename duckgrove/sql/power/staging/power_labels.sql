-- The label of each customer who has one, and whether it is learned from or held out.
-- Grain: one row per labelled customer, up to the learning_customers setting for each use.
--
-- same_as_before: The label that the period before the cut-off would have earned.
-- is_held_out: True for every fourth customer of each class, whom no model sees.
-- draw: The customer's place among those of the same use, in a fixed random order.
with customers as (
    select customer_id, class, coalesce(kwh_per_month, 0) as kwh_per_month, bills, target.predicts
    from {{ ref('staging.power_profiles') }}
    inner join {{ ref('staging.power_target') }} as target on known_on = target.cut_off
    where customer_id <> 'unknown'
),

arrears as (
    select
        customer_id,
        -- A bill that was already due on the cut-off would let overdue money restate the label.
        bool_or(is_late) filter (deadline - {{ settings.grace_days }} > cut_off) as is_late,
        bool_or(is_late) filter (deadline <= cut_off) as was_late,
    from {{ ref('staging.power_deadlines') }}, {{ ref('staging.power_target') }}
    where predicts = 'arrears' and deadline > cut_off - to_months(months_ahead)
    group by customer_id
),

labels as (
    select customer_id, class as label, null as same_as_before
    from customers
    where predicts = 'class' and class is not null
    union all
    select customer_id, if(is_late, 'late', 'on time'), if(was_late, 'late', 'on time')
    from customers
    inner join arrears using (customer_id)
    where bills > 0 and is_late is not null
    union all
    select customer_id, later.band, earlier.band
    from customers
    inner join {{ ref('staging.power_yearly_use') }} as outcomes using (customer_id)
    inner join {{ ref('staging.power_bands') }} as later
        on kwh / months_billed >= later.low and kwh / months_billed < later.high
    left join {{ ref('staging.power_bands') }} as earlier
        on kwh_per_month >= earlier.low and kwh_per_month < earlier.high
    where span = 'outcome' and bills > 0
),

parted as (
    select *, row_number() over (partition by label order by md5(customer_id)) % 4 = 0 as is_held_out
    from labels
)

select *, row_number() over (partition by is_held_out order by md5(customer_id || '.')) as draw
from parted
qualify draw <= {{ settings.learning_customers }}
