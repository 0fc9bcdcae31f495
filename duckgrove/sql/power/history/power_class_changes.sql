-- Customers whose class differs between the two latest versions of results.power_classes.
-- Grain: one row per customer who is in both.
--
-- previous_as_of: The as_of day of the earlier version.
-- previous_class: The class in the earlier version.
{% set versions = ref('history.power_classes') -%}
with latest as (select max(build_id) as build_id from {{ versions }})

select
    customer_id,
    old.as_of as previous_as_of,
    new.as_of,
    old.class as previous_class,
    new.class,
    new.probability,
    new.rule,
from {{ versions }} as new
inner join {{ versions }} as old using (customer_id)
where new.build_id = (from latest)
    and old.build_id = (select max(build_id) from {{ versions }} where build_id < (from latest))
    and new.class is distinct from old.class
order by customer_id
