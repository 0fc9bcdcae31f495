-- Sales by month of use, region, tariff and the customers' present class.
-- The latest months are incomplete until every meter's next bill arrives.
-- Grain: one row per month, region, tariff and class.
--
-- month: The first day of the month.
-- class: The known_class of power_classes, or else its class, or else 'unknown'.
-- kwh: Electricity used in the month, in kWh.
-- amount: Money billed for the month; NULL if bills have no amount.
with bills as (
    select
        region_id, tariff_id, first_month, months_covered, kwh, amount,
        coalesce(classes.known_class, classes.class, 'unknown') as class,
    from {{ ref('marts.power_sales') }}
    inner join {{ ref('results.power_classes') }} as classes using (customer_id)
)

select
    month, region_id, regions.region, tariff_id, tariffs.tariff, target.predicts, sales.class,
    sales.kwh, sales.amount,
from ({{ sales_by_month('bills' | identifier, ['region_id', 'tariff_id', 'class']) }}) as sales
inner join (select region_id, region from {{ ref('marts.power_dim_region') }}) as regions using (region_id)
inner join (select tariff_id, tariff from {{ ref('marts.power_dim_tariff') }}) as tariffs using (tariff_id)
cross join {{ ref('staging.power_target') }} as target
order by month, region_id, tariff_id, class
