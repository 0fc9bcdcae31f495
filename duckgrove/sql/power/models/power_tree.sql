-- The C5.0 tree behind the results: of trees with ever larger leaves, the first within max_rules.
-- Grain: one row.
{% set sizes = [2, 5, 12, 30, 75, 180, 450, 1100, 2700, 7000, 1000000000] -%}
with examples as materialized (
    select label, {{ filled_features() }}, draw
    from {{ ref('staging.power_examples') }}
    where not is_held_out
),

-- A leaf of a few customers among thousands is chance. A size that is too small for the rows, or
-- too large, is tried on two of them only, since training refuses none.
sizes as (
    select min_cases, min_cases >= sqrt(customers) / 5 and min_cases <= greatest(customers / 2, 2) as is_apt
    from unnest({{ sizes }}) as sizes (min_cases), (select count(*) as customers from examples)
),

trees as materialized (
    {% for size in sizes -%}
    from (
        with candidates as (
            select examples.* exclude (draw), min_cases
            from examples, sizes
            where min_cases = {{ size }} and (is_apt or draw <= 2 or {{ loop.last }})
        )

        from train_classifier(
            'candidates',
            target := 'label',
            algorithm := 'c50',
            group_by := ['min_cases'],
            options := {min_cases: {{ size }}}
        )
    )
    {% if not loop.last %}union all by name{% endif %}
    {% endfor %}
),

readable as (
    select min_cases
    from rules('trees')
    inner join sizes using (min_cases)
    where is_apt or min_cases = {{ sizes[-1] }}
    group by min_cases
    having count(*) filter (row_count > 0) <= coalesce(
        {{ settings.max_rules }}, (select greatest(20, 3 * count(distinct label)) from examples)
    )
)

from trees
where min_cases = (select min(min_cases) from readable)
