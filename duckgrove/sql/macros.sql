{# A source's extra columns as select items, each with a trailing comma. A name in `taken` gains
   the prefix. With `merged`, they are aggregates that keep the greatest value of repeated rows. #}
{% macro extra_attributes(source_name, prefix, taken, merged=false) -%}
    {% set extras = extra_columns(source_name) | list -%}
    {% for name in extras -%}
        {% if merged %}max({{ name | identifier }}){% else %}{{ name | identifier }}{% endif %}
        as {{ free_name(name, prefix, taken + extras | reject('eq', name) | list) }},
    {% endfor -%}
{%- endmacro %}

{# A name as text, with the prefix added until it is none of those `taken`. #}
{% macro unused_name(name, prefix, taken) -%}
    {% if name | lower in taken | map('lower') -%}
        {{ unused_name(prefix ~ '_' ~ name, prefix, taken) }}
    {%- else -%}
        {{ name | safe }}
    {%- endif %}
{%- endmacro %}

{% macro free_name(name, prefix, taken) -%}
    {{ unused_name(name, prefix, taken) | identifier }}
{%- endmacro %}

{# Header lines for the columns that extra_attributes renames. A line break would end the comment. #}
{% macro renamed_comments(source_name, prefix, taken) -%}
{% set extras = extra_columns(source_name) | list -%}
{% for name in extras if name | lower in taken | map('lower') and name.isprintable() -%}
-- {{ unused_name(name, prefix, taken + extras) }}: Your column {{ name }}, whose name was taken.
{% endfor -%}
{%- endmacro %}
