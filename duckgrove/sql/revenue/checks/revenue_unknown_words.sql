-- These words are not understood. Add each to the named setting under [revenue] in duckgrove.toml.
-- severity: warn
{% for source_name, column, setting, counted_as in [
    ('sales', 'gender', 'genders', 'unknown_gender_visits'),
    ('stock_issues', 'category', 'stock_categories', 'stock_other'),
    ('calendar', 'is_holiday', 'yes_no', 'NULL'),
    ('calendar', 'is_open', 'yes_no', 'NULL'),
] %}
{% if not loop.first %}union all{% endif %}
select
    {{ source_name }} as source,
    {{ column }} as column_name,
    {{ column | identifier }} as word,
    count(*) as row_count,
    {{ setting }} as setting,
    {{ counted_as }} as counted_as,
from {{ source(source_name) }}
group by {{ column | identifier }}
-- Naming the count keeps this test after the grouping: once a word, not once a row.
having if(count({{ column | identifier }}) > 0, {{ meaning(column, settings[setting]) }} is null, false)
{% endfor %}
order by all
