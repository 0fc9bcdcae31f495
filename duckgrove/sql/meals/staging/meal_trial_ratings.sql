-- The ratings of whole classes of about 200 children in all, for the trial of the stages. Their days
-- are cut into five periods.
-- Grain: one row per rating. The stand-ins are in period 0.
with classes as (
    select class_id
    from {{ ref('staging.meal_ratings') }}
    where child_id <> ''
    group by class_id
    qualify sum(count(distinct child_id)) over (order by md5(class_id)) - count(distinct child_id) < 200
),

ratings as (from {{ ref('staging.meal_ratings') }} semi join classes using (class_id))

from ratings
join (
    select rated_on, ntile(5) over (order by rated_on) as period from ratings group by rated_on
) using (rated_on)
union all by name
select *, 0 as period from {{ ref('staging.meal_ratings') }} where child_id = ''
