-- Product tiers are not in premium_tiers, standard_tiers or budget_tiers, so price decides instead.
-- severity: warn
select listed_tier, count(*) as products
from {{ ref('staging.product_catalog') }}
where listed_tier is not null and tier is null
group by listed_tier
order by listed_tier
