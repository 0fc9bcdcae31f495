-- Whether each trading outlet will open: by the calendar, or else by its own habits.
-- Grain: one row per outlet and day, from the first day not learned from to the horizon.
--
-- closed_because: Why the outlet is expected to stay shut; NULL if it opens.
with traded as (
    select outlet, day, lead(day) over (partition by outlet order by day) as next_day, last_day
    from {{ ref('staging.revenue_open_days') }}
    inner join {{ ref('staging.revenue_activity') }} using (outlet)
    where is_forecast and day > last_day - 3 * 366
),

past as materialized (
    select
        days.*,
        calendar.is_open as was_listed_open,
        coalesce(calendar.holiday_answer = 'yes', false) as is_holiday,
    from (
        select
            outlet,
            last_day,
            (day + step::integer) as day,
            step = 0 as was_open,
            not was_open and next_day - traded.day > 7 as is_in_long_closure,
        from (select *, unnest(range(coalesce(next_day - day, 1))) as step from traded) as traded
    ) as days
    left join {{ ref('staging.revenue_calendar') }} as calendar using (outlet, day)
),

-- A miss on a holiday, or in a longer closure, says nothing about the weekday.
chances as (
    select
        outlet,
        isodow(day) as weekday,
        was_open,
        was_listed_open,
        row_number() over (partition by outlet, isodow(day) order by day desc) as age,
    from past
    where day > last_day - 182 and (was_open or not (is_holiday or is_in_long_closure))
    qualify age <= 8
),

weekdays as (
    select
        outlet,
        weekday,
        not bool_or(was_open) filter (age <= 3)
            or avg(was_open::integer) <= 0.25 and not bool_and(was_open) filter (age <= 2)
            as is_closing_day,
        coalesce(avg(was_open::integer) filter (was_listed_open) < 0.5, false) as defies_calendar,
    from chances
    group by outlet, weekday
),

holiday_habits as (
    select outlet, count(*) >= 3 and avg(was_open::integer) <= 0.2 as closes_on_holidays
    from past
    inner join weekdays using (outlet)
    where is_holiday and weekday = isodow(day) and not is_closing_day
    group by outlet
),

-- Christmas comes back on its date, but the edges of a long break move from year to year.
yearly_closures as (
    select outlet, strftime(day, '%m-%d') as date_in_year
    from past
    inner join weekdays using (outlet)
    where weekday = isodow(day) and (was_open or not (is_closing_day or is_in_long_closure))
    group by all
    having count(*) >= 2 and not bool_or(was_open)
),

own_openings as (
    select distinct {{ stated_outlet() }} as outlet, day, true as is_told_to_open
    from {{ source('calendar') }}
    where {{ meaning('is_open', settings.yes_no) }} = 'yes'
),

coming as (
    select
        outlet,
        learned_to + unnest(range(1, {{ as_of }} + {{ settings.horizon_days }} - learned_to + 1))::integer
            as day,
    from {{ ref('staging.revenue_activity') }}
    where is_forecast
)

select
    coming.outlet,
    coming.day,
    case
        when not calendar.is_open then 'closed in the calendar'
        when is_told_to_open or calendar.is_open and not coalesce(defies_calendar, false) then null
        when public_days.opens and calendar.holiday_answer is distinct from 'yes' then null
        when is_closing_day then 'weekly closing day'
        when calendar.holiday_answer = 'yes' and closes_on_holidays then 'usually closed on holidays'
        when not public_days.opens and calendar.holiday_answer is distinct from 'no'
            then 'usually closed on holidays'
        when date_in_year is not null then 'closed on this date in past years'
    end as closed_because,
from coming
left join {{ ref('staging.revenue_calendar') }} as calendar using (outlet, day)
left join {{ ref('staging.revenue_public_days') }} as public_days using (outlet, day)
left join own_openings using (outlet, day)
left join holiday_habits using (outlet)
left join weekdays on weekdays.outlet = coming.outlet and weekday = isodow(coming.day)
left join yearly_closures
    on yearly_closures.outlet = coming.outlet and date_in_year = strftime(coming.day, '%m-%d')
