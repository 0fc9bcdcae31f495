-- The tree's tests in words, and as SQL over marts.power_customers.
-- Grain: one row per rule and feature that it tests.
with terms as (
    select
        rule_id,
        term.feature,
        min(place) as place,
        max(try_cast(term.values[1] as double)) filter (term.operator = '>') as low,
        min(try_cast(term.values[1] as double)) filter (term.operator = '<=') as high,
        any_value(term.values) filter (term.operator like '%in') as codes,
        bool_or(term.operator = 'not in') as is_negated,
    from (
        select rule_id, unnest(terms) as term, generate_subscripts(terms, 1) as place
        from rules({{ ref('models.power_tree') | string_literal }})
    )
    group by all
),

features as (
    {% for name, (words, unit, factor) in FIGURES.items() -%}
    select
        {{ name }} as attribute, 'number' as kind, {{ words }} as subject, {{ unit }} as unit,
        {{ factor }} as factor,
        {{ ('round(' ~ name ~ ')') if name.startswith('kwh_per') else name }} as operand,
    union all
    {% endfor -%}
    select
        attribute,
        kind,
        case attribute
            when 'region_id' then 'the region'
            when 'tariff_id' then 'the tariff'
            else replace(attribute, '_', ' ')
        end,
        '',
        1,
        format(
            if(kind = 'date', 'if({0}::date <= date ''{1}'', {0}::date, null)', '{0}'),
            '"' || replace(attribute, '"', '""') || '"',
            {{ as_of }}::varchar
        ),
    from {{ ref('staging.power_attributes') }}
),

gaps as (
    unpivot (
        select count(*) > count(columns('^number:')) from {{ ref('staging.power_features') }}
    ) on columns(*) into name feature value has_gaps
),

code_names as (
    select 'region_id' as attribute, map(list(region_id), list(region)) as names
    from {{ ref('marts.power_dim_region') }}
    union all
    select 'tariff_id', map(list(tariff_id), list(tariff))
    from {{ ref('marts.power_dim_tariff') }}
),

{% macro bound(value) -%}
    if(
        kind = 'date',
        try(date '1970-01-01' + floor({{ value }})::integer)::varchar,
        regexp_replace(round({{ value }} * factor, 6)::varchar, '\.0$', '') || unit
    )
{%- endmacro %}
{% macro constant(value) -%}
    if(kind = 'date', 'date ''' || {{ bound(value) }} || '''', {{ value }}::varchar || '::double')
{%- endmacro %}
tests as (
    select
        *,
        -- An unknown number lies below all others, and a cut down there only tests for it.
        if(low > {{ UNKNOWN_NUMBER / 4 }}, low, null) as above,
        if(high > {{ UNKNOWN_NUMBER / 4 }}, high, null) as up_to,
        low is null and (has_gaps or up_to is null) as takes_unknown,
        list_transform(codes, lambda code: coalesce(names[code], code)) as shown,
    from terms
    inner join features on feature = if(kind = 'text', 'text:', 'number:') || attribute
    left join gaps using (feature)
    left join code_names using (attribute)
),

ranges as (
    select
        *,
        nullif(concat_ws(
            ' and ',
            if(kind = 'date', 'after ', 'over ') || {{ bound('above' | safe) }},
            if(kind = 'date', 'no later than ', 'at most ') || {{ bound('up_to' | safe) }}
        ), '') as range_words,
        nullif(concat_ws(
            ' and ',
            operand || ' > ' || {{ constant('above' | safe) }},
            operand || ' <= ' || {{ constant('up_to' | safe) }}
        ), '') as range_sql,
    from tests
)

select
    rule_id,
    place,
    subject || ' is ' || case
        when kind = 'text' then concat(
            if(is_negated, 'not ', ''),
            case
                when len(shown) = 1 then shown[1]
                when len(shown) <= 8 then array_to_string(shown[:-2], ', ') || ' or ' || shown[-1]
                else format('{} or one of {} others', array_to_string(shown[:6], ', '), len(shown) - 6)
            end
        )
        when takes_unknown then concat_ws(' or ', range_words, 'unknown')
        else coalesce(range_words, 'known')
    end as words,
    case
        when kind = 'text' then format(
            'coalesce({}::varchar, ''{}'') {} ({})',
            operand,
            {{ UNKNOWN_TEXT }},
            if(is_negated, 'not in', 'in'),
            array_to_string(
                list_transform(codes, lambda code: '''' || replace(code, '''', '''''') || ''''), ', '
            )
        )
        when takes_unknown then '(' || concat_ws(' or ', range_sql, operand || ' is null') || ')'
        else coalesce(range_sql, operand || ' is not null')
    end as condition,
from ranges
