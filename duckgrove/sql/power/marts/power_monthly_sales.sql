-- Sales by month of use: each bill is spread evenly over the months that it covers.
-- The latest months are incomplete until every meter's next bill arrives.
-- Grain: one row per month, region and tariff.
--
-- month: The first day of the month; joins to power_dim_time.day.
-- kwh: Electricity used in the month, in kWh.
-- amount: Money billed for the month; NULL if bills have no amount.
{{ sales_by_month(ref('marts.power_sales'), ['region_id', 'tariff_id']) }}
order by all
