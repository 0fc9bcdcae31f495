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

{% set FIVE_BANDS = ['low', 'fairly low', 'medium', 'fairly high', 'high'] %}

{# A row's `bin` from `discretize` as a number from 1 to 5. Ties can leave fewer than five bins.
   Spreading them keeps the highest "high", and makes a lone bin "medium". #}
{% macro bin_of_five(last_bin) -%}
    coalesce(1 + round(4 * (bin - 1) / nullif({{ last_bin | safe }} - 1, 0)), 3)::integer
{%- endmacro %}

{# The checks that several applications make, each as a whole query. #}
{% macro check_conflicting_customers(source_name) -%}
    select customer_id, count(*) as versions
    from (select distinct * from {{ source(source_name) }})
    where customer_id is not null
    group by customer_id
    having versions > 1
    order by customer_id
{%- endmacro %}

{% macro check_gaps_of_a_year(days) -%}
    select lag(day) over (order by day) as previous_day, day
    from (select distinct day from {{ days | identifier }})
    qualify day - previous_day > 366
    order by day
{%- endmacro %}

{% macro check_unknown_attributes(listed, known) -%}
    select attribute, array_to_string({{ known }}::varchar[], ', ') as known_columns
    from unnest({{ listed }}::varchar[]) as listed (attribute)
    where not list_contains({{ known | map('lower') | list }}::varchar[], lower(attribute))
    order by all
{%- endmacro %}

{# `copies` has the `row_count` of each distinct row. Two equal rows are common, but a whole day in
   equal multiples is not. #}
{% macro check_repeated_days(copies, keys=[]) -%}
    select
        {% for key in keys %}{{ key | identifier }}, {% endfor %}day,
        list_reduce(list(distinct row_count), lambda a, b: gcd(a, b)) as copies_of_each_row,
    from {{ copies | identifier }}
    where day <= {{ as_of }}
    group by all
    having copies_of_each_row > 1
    order by all
{%- endmacro %}
