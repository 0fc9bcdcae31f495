-- Five about equally full bands of monthly use after the cut-off. Equal figures share a band.
-- Grain: one row per band; none unless the rules predict consumption_band.
--
-- low: The least monthly use in the band, in whole kWh.
-- high: The next band's low.
with outcomes as (
    select floor(kwh / months_billed) as kwh_per_month
    from {{ ref('staging.power_yearly_use') }}
    where span = 'outcome'
),

bins as (
    select distinct bin, bin_low from discretize('outcomes', 'kwh_per_month', bins := 5)
)

select
    {{ FIVE_BANDS }}[{{ bin_of_five('max(bin) over ()') }}] as band,
    if(bin = 1, '-infinity'::double, bin_low) as low,
    coalesce(lead(bin_low) over (order by bin), 'infinity'::double) as high,
from bins
