-- The worst and best rating. Unless it is set, a rating far beyond nearly all others is a slip.
-- Grain: one row.
{% if settings.rating_scale %}
select {{ settings.rating_scale[0] }}::double as worst, {{ settings.rating_scale[1] }}::double as best
{% else %}
with usual as (
    select quantile_disc(abs(rating), 0.9) as most, quantile_disc(abs(rating), 0.99) as nearly_all
    from {{ source('dish_ratings') }}
)

select
    least(min(rating), if(max(rating) > 1, 1, 0)) as worst,
    greatest(max(rating), 1) as best,
from {{ source('dish_ratings') }}, usual
where abs(rating) <= if(nearly_all <= 5, 5, greatest(2 * most, 5))
{% endif %}
