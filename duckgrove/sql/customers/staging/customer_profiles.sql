-- Customers with their region and attributes.
-- Grain: one row per customer.
--
-- region: The customer file's region; else urban, suburban or rural from the address; else unknown.
{% call(header, name) each_attribute() %}{% if name != header -%}
-- {{ name | safe }}: From the customers file; renamed, as one of our own columns has its name.
{% endif %}{% endcall -%}
with listed as (
    -- Of a customer's several rows, the fullest is kept, whatever their order in the file.
    select distinct on (customer_id)
        customer_id, address, region, category
        {%- call(header, name) each_attribute() %}, {{ header | identifier }} as {{ name | identifier }}{% endcall %}
    from {{ source('customers') }}
    where customer_id is not null
    order by all nulls last
),

places as (
    select
        customer_id,
        list_reduce(
            [lower(address)] || {{ settings.misleading_place_names }}::varchar[],
            lambda kept, misleading: replace(kept, lower(misleading), ' ')
        ) as place
    from listed
),

regions as (
    select
        customer_id,
        case
            when {{ has_keyword(settings.rural_keywords) }} then 'rural'
            when {{ has_keyword(settings.suburban_keywords) }} then 'suburban'
            when {{ has_keyword(settings.urban_keywords) }} then 'urban'
            else 'unknown'
        end as region
    from places
)

select
    customer_id,
    coalesce(nullif(trim(listed.region), ''), regions.region) as region,
    nullif(trim(category), '') as category
    {{- attributes() }}
from listed
inner join regions using (customer_id)
