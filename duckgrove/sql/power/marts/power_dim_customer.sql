-- Every customer who is listed, billed or paying. Several rows for one customer are merged.
-- Grain: one row per customer.
--
-- customer_id: The customer's account; 'unknown' gathers bills and payments that name none.
-- region_id: The customer's region, or 'unknown'.
-- tariff_id: The listed tariff, or else that of the latest bill, or else 'unknown'.
-- is_listed: False for a customer who is not in the customer file.
{{ renamed_comments('power_customers', 'customer', CUSTOMER_COLUMNS) }}
with listed as (
    select
        customer_id,
        max(region_id) as region_id,
        max(tariff_id) as tariff_id,
        max(class) as class,
        true as is_listed,
        {{ extra_attributes('power_customers', 'customer', CUSTOMER_COLUMNS, merged=true) }}
    from {{ source('power_customers') }}
    where customer_id is not null
    group by customer_id
),

activity as (
    select customer_id, tariff_id, billed_on as day, kwh
    from {{ source('power_sales') }}
    union all
    select customer_id, null, paid_on, null
    from {{ source('power_payments') }}
),

active as (
    select
        coalesce(customer_id, 'unknown') as customer_id,
        -- Of several meters billed on the last day, the one that used most decides.
        arg_max(tariff_id, (day, coalesce(kwh, 0), tariff_id)) as tariff_id,
    from activity
    where day <= {{ as_of }}
    group by all
)

select
    listed.* replace (
        coalesce(listed.customer_id, active.customer_id) as customer_id,
        coalesce(listed.region_id, 'unknown') as region_id,
        coalesce(listed.tariff_id, active.tariff_id, 'unknown') as tariff_id,
        listed.customer_id is not null as is_listed
    ),
from listed
full join active on listed.customer_id = active.customer_id
