-- Ids match across files only if case and leading zeros are ignored, so they count as different.
-- severity: warn
{% for listing, using, column in [
    ('customers', 'orders', 'customer_id'),
    ('orders', 'order_lines', 'order_id'),
    ('products', 'order_lines', 'product_id'),
    ('supply', 'order_lines', 'product_id'),
] %}
select {{ listing }} as source, listed.id, {{ using }} as other_source, used.id as other_id
from (
    select {{ column | identifier }} as id from {{ source(listing) }}
    except select {{ column | identifier }} from {{ source(using) }}
) as listed
inner join (
    select {{ column | identifier }} as id from {{ source(using) }}
    except select {{ column | identifier }} from {{ source(listing) }}
) as used on ltrim(lower(listed.id), '0') = ltrim(lower(used.id), '0')
{{ ('order by all' if loop.last else 'union all') | safe }}
{% endfor %}
