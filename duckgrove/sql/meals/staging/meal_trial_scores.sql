-- The models' opinions before each period of the trial, trained on the earlier periods alone.
-- Grain: one row per period, child and dish.
{% if not has_source('dish_ratings') %}{{ skip('it needs dish_ratings') }}{% endif %}
{% set ratings = ref('staging.meal_trial_ratings') %}
{% set children = (
    'from ' ~ ref('staging.meal_children') ~ ' semi join ' ~ ratings ~ ' using (child_id)'
) | safe %}
{% for period in range(2, 6) %}
{% set earlier %}from {{ ratings }} where period < {{ period }}{% endset %}
(
    with blend as materialized ({{ train_blend(earlier) }}),
    class_tastes as materialized ({{ train_tastes(earlier, 'class_id') }}),
    child_tastes as materialized ({{ train_tastes(earlier, 'child_id') }})

    select {{ period }} as period, *
    from ({{ score_dishes(children, earlier, 'blend', 'class_tastes', 'child_tastes') }})
)
{% if not loop.last %}union all{% endif %}
{% endfor %}
