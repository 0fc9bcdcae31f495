-- These marts do not add up to the kWh in the bills.
-- severity: fail
with billed as (
    select coalesce(sum(try_cast(kwh as decimal(18, 4))), 0) as billed_kwh
    from {{ source('power_sales') }}
    where billed_on <= {{ as_of }}
),

published as (
    {% for mart in ['power_sales', 'power_monthly_sales', 'power_customers'] -%}
    {% if not loop.first %}union all{% endif %}
    select {{ mart }} as mart, coalesce(sum(kwh), 0) as mart_kwh from {{ ref('marts.' ~ mart) }}
    {% endfor %}
)

select mart, mart_kwh, billed_kwh
from published, billed
where mart_kwh <> billed_kwh
