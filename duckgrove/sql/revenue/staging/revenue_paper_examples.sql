-- The paper's table: each day with its own visits and stock issues, shuffled and split 6:2:2.
-- It explains a day's revenue afterwards, so no published forecast reads it.
-- Grain: one row per compared outlet and open day, for outlets with 60 such days.
--
-- part: 1 to train, 2 to choose the forest, 3 to test.
with recent as (
    select daily.*
    from {{ ref('marts.daily_revenue') }} as daily
    inner join {{ ref('staging.revenue_activity') }} as activity using (outlet)
    where activity.size_rank <= {{ settings.comparison_outlets }}
        and daily.revenue >= 0
        and daily.day <= activity.learned_to
    qualify row_number() over (partition by outlet order by day desc) <= {{ settings.search_days }}
)

select
    outlet,
    day,
    [1, 1, 1, 2, 3][ntile(5) over (partition by outlet order by md5(day::varchar))] as part,
    revenue::double as revenue,
    -- As text, these are one-hot encoded.
    strftime(day, '%Y') as year,
    strftime(day, '%m') as month,
    strftime(day, '%d') as day_of_month,
    {% for name in SAME_DAY + PAPER_KNOWN %}{{ name | identifier }}, {% endfor %}
from recent
qualify count(*) over (partition by outlet) >= 60
