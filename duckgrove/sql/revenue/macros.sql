{# The columns of marts.daily_revenue, which a user's own column must not displace. #}
{% set DAILY_COLUMNS = [
    'outlet', 'day', 'revenue', 'refunds', 'visits', 'male_visits', 'female_visits',
    'unknown_gender_visits', 'cards', 'weekday', 'is_holiday', 'is_open', 'condition',
    'night_condition', 'high', 'low', 'stock_vegetables', 'stock_non_staple', 'stock_eggs',
    'stock_meat', 'stock_seafood', 'stock_soy_products', 'stock_grain_and_oil', 'stock_seasoning',
    'stock_drinks', 'stock_fruit', 'stock_other', 'stock_total', 'holiday_answer',
] %}

{# A sale's outlet, never NULL. #}
{% macro sale_outlet() -%}
    coalesce(outlet, {{ 'unknown' if has_column('sales', 'outlet') else 'all' }})
{%- endmacro %}

{# The outlet on another source's row. NULL means all, as it must where sales name no outlets. #}
{% macro stated_outlet() -%}
    {% if has_column('sales', 'outlet') %}outlet{% else %}null::varchar{% endif %}
{%- endmacro %}

{# A word without the case, spacing and punctuation that vary between typists. #}
{% macro folded(column) -%}
    regexp_replace(replace(lower({{ column | identifier }}), '&', 'and'), '[\s\p{Z}_-]', '', 'g')
{%- endmacro %}

{# What a column's word means in a vocabulary from the settings; NULL for an unknown word. #}
{% macro meaning(column, vocabulary) -%}
    case
        {% for name, words in vocabulary.items() -%}
        when list_contains(
            list_transform({{ [name] + words }}, lambda word: {{ folded('word') }}),
            {{ folded(column) }}
        ) then {{ name }}
        {% endfor -%}
    end
{%- endmacro %}

{# The one or two numbers in a temperature cell (7, 7℃/-7℃, -7~-1°C), with NULL where unreadable. #}
{% macro temperatures(column) -%}
    list_transform(
        regexp_split_to_array(
            regexp_replace(
                translate(replace(lower({{ column | identifier }}), '零下', '-'), '−－–,', '---.'),
                '([\d℃℉°cf度])\s*-', '\1/', 'g'
            ),
            '[/／~～至]'
        ),
        lambda part: try_cast(regexp_replace(part, '[\s\p{Z}℃℉°ºcf度]', '', 'g') as double)
    )
{%- endmacro %}
