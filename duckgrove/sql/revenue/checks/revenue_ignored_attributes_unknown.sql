-- ignore_attributes names a column that neither the weather nor the calendar has.
{% set columns = ['is_holiday', 'condition', 'high', 'low']
    + extra_columns('weather') | list + extra_columns('calendar') | list -%}
select attribute
from unnest({{ IGNORED }}::varchar[]) as ignored (attribute)
where not list_contains({{ columns | map('lower') | list }}, attribute)
