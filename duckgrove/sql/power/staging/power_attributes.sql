-- The region, the tariff and your further columns, and how the rules may use each.
-- Grain: one row per column of marts.power_customers.
--
-- kind: text, number or date.
-- restates_label: True where each class has a value of its own, so that the column is left out.
{% set columns = [['region_id', 'region_id'], ['tariff_id', 'tariff_id']] -%}
{% call(header, name, origin) each_attribute() %}{% set _ = columns.append([header, name]) %}{% endcall -%}
with attributes as (
    {% for header, name in columns -%}
    select
        {{ name }} as attribute,
        {{ header }} as header,
        typeof(any_value({{ name | identifier }})) as sql_type,
    from (from {{ ref('staging.power_profiles') }} limit 1)
    {% if not loop.last %}union all{% endif %}
    {% endfor %}
),

pairs as (
    {% for header, name in columns -%}
    select {{ name }} as attribute, label, value, count(*) as customers
    from (
        select customer_id, {{ name | identifier }}::varchar as value
        from {{ ref('staging.power_profiles') }}
        where known_on = (select target.cut_off from {{ ref('staging.power_target') }} as target)
    )
    inner join {{ ref('staging.power_labels') }} using (customer_id)
    where value is not null and not is_held_out
    group by label, value
    {% if not loop.last %}union all{% endif %}
    {% endfor %}
),

classes as (
    select
        attribute,
        arg_max(value, (customers, value)) as usual_value,
        max(customers) as usual_customers,
        sum(customers) as customers,
    from pairs
    group by attribute, label
),

copies as (
    select attribute
    from classes
    group by attribute
    having count(*) > 1
        and count(distinct usual_value) = count(*)
        and min(usual_customers / customers) >= 0.98
        -- Among a handful of customers, any column can match by chance.
        and sum(customers) - max(customers) >= 5
)

select
    attribute,
    header,
    case
        when list_contains({{ settings.code_attributes | map('lower') | list }}::varchar[], lower(header))
            or regexp_matches(lower(header), '((^|[ _])(id|code)|编号|编码|代码)$') then 'text'
        when regexp_matches(sql_type, '^(DATE|TIMESTAMP)') then 'date'
        when regexp_matches(sql_type, '^(DECIMAL|DOUBLE|FLOAT|\w*INT$|U?INTEGER)') then 'number'
        else 'text'
    end as kind,
    list_contains({{ settings.ignore_attributes | map('lower') | list }}::varchar[], lower(header))
        as is_ignored,
    attribute in (from copies) as restates_label,
from attributes
