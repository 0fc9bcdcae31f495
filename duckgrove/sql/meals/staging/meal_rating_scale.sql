-- The worst and best rating. Unless it is set, a rating far beyond nearly all others is a slip.
-- Grain: one row.
{% if settings.rating_scale %}
select {{ settings.rating_scale[0] }}::double as worst, {{ settings.rating_scale[1] }}::double as best
{% else %}
select
    least(min(rating), if(max(rating) > 1, 1, 0)) as worst,
    greatest(max(rating), 1) as best,
from {{ source('dish_ratings') }}
where abs(rating) <= (
    select 2 * greatest(quantile_disc(abs(rating), 0.95), 1) from {{ source('dish_ratings') }}
)
{% endif %}
