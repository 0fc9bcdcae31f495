-- What the trees predict.
-- Grain: one row.
--
-- predicts: category, from the customers file, or next_band, the amount band in the next period.
select
    if({{ settings.label }} = 'auto' and count(distinct category) > 1, 'category', 'next_band') as predicts
from {{ ref('marts.customer_products') }}
