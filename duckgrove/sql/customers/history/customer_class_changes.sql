-- Buyers whose class or tier differs between the two latest versions of results.customer_classes.
-- Grain: one row per product and customer who is a buyer in both.
--
-- previous_as_of: The as_of day of the earlier version.
-- previous_class: The class in the earlier version.
-- previous_tier: The importance tier in the earlier version.
{% set versions = ref('history.customer_classes') -%}
with latest as (select max(build_id) as build_id from {{ versions }})

select
    product_id,
    new.product_name,
    customer_id,
    old.as_of as previous_as_of,
    new.as_of,
    old.class as previous_class,
    new.class,
    old.importance_tier as previous_tier,
    new.importance_tier,
from {{ versions }} as new
inner join {{ versions }} as old using (product_id, customer_id)
where new.build_id = (from latest)
    and old.build_id = (select max(build_id) from {{ versions }} where build_id < (from latest))
    and (new.class is distinct from old.class or new.importance_tier is distinct from old.importance_tier)
order by product_id, customer_id
