-- These days have rows that disagree, which are merged into one.
-- severity: warn
select 'weather' as source, day, null as outlet, count(*) as versions
from (select distinct * from {{ source('weather') }})
where day is not null
group by all
having count(*) > 1
union all
select 'calendar', day, {{ stated_outlet() }}, count(*)
from (select distinct * from {{ source('calendar') }})
where day is not null
group by all
having count(*) > 1
order by all
