-- Every cell that tells of a child's allergies: the allergies column, and any further cell that
-- speaks of an allergy, or whose header does. A tick stands for its column's header.
-- Grain: one row per child and text.
{% set sign = 'al+erg|intoleran|anaphyla|avoid|restriction|dietary|co?eliac|epi.?pen|g6pd'
    ~ '|过敏|過敏|致敏|不耐|忌口|禁忌|不能[吃喝]|乳糜[泻瀉]|蚕豆病|蠶豆症' %}
{# These tell of an allergy only beside an allergen's name, as in "no peanuts". #}
{% set hint = "\\b(no|not|never|without|cannot|free|rash|hives|react\\w*|sensitiv\\w*)\\b|n['’]?t (eat|have|drink)"
    ~ '|[不无無忌禁勿别別疹]' %}
{# These cells are quoted in results, and a note may hold a parent's phone number or email. #}
{% set contact = '\\d([ ()-]{0,2}\\d){8,}|\\d{7,}|\\d{3,4}[ -]\\d{4}\\b|[\\w.+-]+@[\\w.-]+' %}
with cells as (
    select child_id, allergies as text, false as is_tick, true as is_sure
    from {{ source('children') }}
    {% for name in extra_columns('children') %}
    union all
    select child_id, if(is_tick, {{ name }}, cell), is_tick, is_sure
    from (
        select
            *,
            lower(cell) in {{ ticks }} as is_tick,
            regexp_matches(lower(concat({{ name }}, ' ', cell)), {{ sign }}) as is_sure,
        from (select child_id, {{ name | identifier }}::varchar as cell from {{ source('children') }})
    )
    where is_sure or is_tick or regexp_matches(lower(cell), {{ hint }})
    {% endfor %}
)

select
    child_id,
    regexp_replace(text, {{ contact }}, '[hidden]', 'g') as text,
    bool_and(is_tick) as is_tick,
from cells
where not {{ says_none('cells.text', of_child=true) }}
    {% if extra_columns('children') %}
    and (is_sure or cells.text in (
        select text from ({{ read_allergens('from cells where not is_sure' | safe, 'child') }})
        where allergens <> []
    ))
    {% endif %}
group by all
