-- What the models see of each customer. A further column has a number and a text form, of which
-- only that of its kind is filled. A date is days since 1970, and unknown if it is after known_on.
-- Grain: one row per customer on as_of, and one per labelled customer on the cut-off.
with usable as (
    select coalesce(list(kind || ':' || attribute), []) as forms
    from {{ ref('staging.power_attributes') }}
    where not is_ignored and not restates_label
),

{% macro text_form(name) -%}
    coalesce(
        if({{ 'text:' ~ name }} in usable.forms, profiles.{{ name | identifier }}::varchar, null),
        {{ UNKNOWN_TEXT }}
    ) as {{ ('text:' ~ name) | identifier }},
{%- endmacro %}
profiles as (
    from {{ ref('staging.power_profiles') }}
    where known_on = {{ as_of }}
        or customer_id in (select customer_id from {{ ref('staging.power_labels') }})
)

select
    profiles.known_on,
    profiles.customer_id,
    {% for name in FIGURES if name not in settings.ignore_attributes | map('lower') -%}
    {% set digits = 2 if FIGURES[name][2] == 100 else 0 -%}
    round(profiles.{{ name | identifier }}, {{ digits }})::double as {{ ('number:' ~ name) | identifier }},
    {% endfor %}
    {{ text_form('region_id') }}
    {{ text_form('tariff_id') }}
    {% call(header, name, origin) each_attribute() -%}
    {% set value %}profiles.{{ name | identifier }}::varchar{% endset -%}
    {{ text_form(name) }}
    case
        when {{ 'number:' ~ name }} in usable.forms
            then if(isfinite(try_cast({{ value }} as double)), try_cast({{ value }} as double), null)
        when {{ 'date:' ~ name }} in usable.forms and try_cast({{ value }} as date) <= profiles.known_on
            then try_cast({{ value }} as date) - date '1970-01-01'
    end as {{ ('number:' ~ name) | identifier }},
    {% endcall %}
from profiles, usable
