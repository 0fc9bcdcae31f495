-- Where each product's amount bands were cut.
-- Grain: one row per product, period and band.
--
-- band_number: The band's place, from 1 (low) to 5 (high).
-- band_low: The smallest amount in the band.
-- band_high: The largest amount in the band.
-- buyers: Buyers in the band.
select
    product_id,
    period,
    amount_band,
    {{ grade('amount_band') }}::integer as band_number,
    min(amount) as band_low,
    max(amount) as band_high,
    count(*) as buyers
from {{ ref('staging.product_buyers') }}
group by product_id, period, amount_band
order by product_id, period, band_number
