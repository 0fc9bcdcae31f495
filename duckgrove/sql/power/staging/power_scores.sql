-- The published tree's answer for each customer as known on as_of.
-- Grain: one row per customer; none if there was nothing to learn from.
with customers as (
    from {{ ref('staging.power_features') }}
    where known_on = {{ as_of }}
        and exists (from {{ ref('staging.power_examples') }} where customer_id is not null)
)

{{ classified('customers') }}
