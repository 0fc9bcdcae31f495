-- A tiny fit by each compared algorithm, so that loading its code is not counted in its time.
-- Grain: one row per algorithm.
with examples as (
    select n as size, n < 10 as label from range(20) as numbers (n)
)

{% for algorithm in ['c50', 'id3', 'mlp'] -%}
select algorithm, status from train_classifier('examples', target := 'label', algorithm := {{ algorithm }})
{% if not loop.last %}union all{% endif %}
{% endfor %}
