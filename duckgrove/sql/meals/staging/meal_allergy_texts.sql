-- Every cell that tells of a child's allergies: the allergies column, any further column with such
-- a header, and any other cell that speaks of an allergy. A tick stands for its column's header.
-- Grain: one row per child and text.
{% set sign = 'al+erg|intoleran|anaphyla|avoid|restriction|过敏|過敏|致敏|不耐|忌口|禁忌|不能[吃喝]' %}
{% set ticks = ['yes', 'y', 'true', '1', 'x', '是', '有', '√', '✓', '✔'] %}
with cells as (
    select child_id, allergies as text, false as is_tick from {{ source('children') }}
    {% for name in extra_columns('children') %}
    union all
    select child_id, if(lower(cell) in {{ ticks }}, {{ name }}, cell), lower(cell) in {{ ticks }}
    from (select child_id, {{ name | identifier }}::varchar as cell from {{ source('children') }})
    where regexp_matches(lower(concat({{ name }}, ' ', cell)), {{ sign }})
    {% endfor %}
)

select child_id, text, bool_and(is_tick) as is_tick
from cells
where child_id is not null and not {{ says_none('text', of_child=true) }}
group by child_id, text
