-- These temperatures are not numbers, and are left blank.
-- severity: warn
{% for column in ['high', 'low'] %}
{% if not loop.first %}union all{% endif %}
select day, {{ column }} as column_name, {{ column | identifier }} as cell
from {{ source('weather') }}
where trim({{ column | identifier }}) <> '' and list_count({{ temperatures(column) }}) = 0
{% endfor %}
order by all
