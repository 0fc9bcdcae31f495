-- A forecast lies outside its own interval, or repeats a day.
from {{ ref('results.revenue_forecast') }}
qualify forecast not between lower and upper or count(*) over (partition by outlet, day) > 1
