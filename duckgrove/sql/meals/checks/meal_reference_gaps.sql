-- The reference tables give no need, or more than one, for these nutrients and children.
{% set needed = stated_nutrients | reject('eq', 'carbohydrate') | list %}
with counted as (
    select child_id, nutrient, count(*) as row_count, count(need) as needs
    from {{ ref('marts.child_needs') }}
    group by child_id, nutrient
)

select nutrient, sex, age_years, count(*) as children
from {{ ref('staging.meal_children') }}
cross join unnest({{ nutrients }}) as listed(nutrient)
left join counted using (child_id, nutrient)
where problem is null and (row_count > 1 or (nutrient in {{ needed }} and needs is distinct from 1))
group by all
