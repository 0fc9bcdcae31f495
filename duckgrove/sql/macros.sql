{# A source's extra columns as select items, each with a trailing comma. A name in `taken` gains
   the prefix. With `merged`, they are aggregates that keep the greatest value of repeated rows. #}
{% macro extra_attributes(source_name, prefix, taken, merged=false) -%}
    {% set extras = extra_columns(source_name) | list -%}
    {% for name in extras -%}
        {% if merged %}max({{ name | identifier }}){% else %}{{ name | identifier }}{% endif %}
        as {{ free_name(name, prefix, taken + extras | reject('eq', name) | list) }},
    {% endfor -%}
{%- endmacro %}

{% macro free_name(name, prefix, taken) -%}
    {% if name | lower in taken | map('lower') -%}
        {{ free_name(prefix ~ '_' ~ name, prefix, taken) }}
    {%- else -%}
        {{ name | identifier }}
    {%- endif %}
{%- endmacro %}

{# Header lines for the columns that extra_attributes renames. A line break would end the comment. #}
{% macro renamed_comments(source_name, prefix, taken) -%}
{% set extras = extra_columns(source_name) | list -%}
{% for name in extras if name | lower in taken | map('lower') and name.isprintable() -%}
-- {{ free_name(name, prefix, taken + extras)[1:-1] }}: Your column {{ name }}, whose name was taken.
{% endfor -%}
{%- endmacro %}
