-- Every cell that tells of a child's allergies: the allergies column, any further column with such
-- a header, and any other cell that speaks of an allergy.
-- Grain: one row per child and text.
{% set sign = 'allerg|al+erg|intoleran|anaphyla|过敏|過敏|致敏|不耐|忌口|禁忌' %}
with cells as (
    select child_id, allergies as text from {{ source('children') }}
    {% for name in extra_columns('children') %}
    union all
    select child_id, {{ name | identifier }}::varchar
    from {{ source('children') }}
    where regexp_matches(lower(concat({{ name }}, ' ', {{ name | identifier }})), {{ sign }})
    {% endfor %}
)

select distinct child_id, text
from cells
where child_id is not null and not {{ says_none('text', of_child=true) }}
