-- Eight generated weeks: 100 on a weekday, 160 at the weekend.
select date '2026-01-05' + n::integer as day, if(isodow(day) > 5, 160, 100) as revenue
from range(56) as numbers(n)
