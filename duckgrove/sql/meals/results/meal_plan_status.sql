-- Whether each child has a plan, and what it misses. Those who need attention come first.
-- Grain: one row per child.
--
-- name: The child's name.
-- allergens: What the allergies were read as: a list, none, or NULL where one is not recognised.
-- status: ok; 'rules missed', for the closest safe plan; or 'no plan'.
-- detail: Why there is no plan, or the rules missed and by how much.
-- meets_needs: Whether results.meal_nutrition has every required nutrient as met.
-- liking: The mean liking of the dishes served.
with verdicts as (
    select child_id, any_value(status) as verdict
    from {{ ref('staging.meal_weeks') }}
    group by child_id
),

-- No meal misses a course that the catalogue does not have for it.
misses as (
    select
        child_id,
        string_agg(coalesce(name || miss[length(dish_id) + 1:], miss), '; ' order by place) as misses,
    from verdicts
    cross join unnest(string_split(verdict, '; ')) with ordinality as parts(miss, place)
    left join {{ ref('staging.meal_dishes') }}
        on dish_id = regexp_extract(miss, '^(.*) served \d+ times, not \d+$', 1)
    where miss <> 'ok' and (
        not regexp_matches(miss, '^\w+ has no ')
        or regexp_extract(miss, '^(.*) on ', 1) in (
            select meal || ' has no ' || course
            from {{ ref('staging.meal_servings') }}
            where course is not null
        )
    )
    group by child_id
),

nutrition as (
    select child_id, bool_and(is_met) as meets_needs,
        string_agg(nutrient, ', ' order by nutrient) filter (not is_met) as unmet,
    from {{ ref('results.meal_nutrition') }}
    where nutrient not in ('carbohydrate', 'sodium')
    group by child_id
),

-- The plan may be the user's own step, so it alone says who is fed.
likings as (
    select child_id, true as is_fed, round(avg(liking::decimal(5, 4)), 3) as liking
    from (select child_id, dish_id from {{ ref('results.meal_plan') }})
    left join {{ ref('marts.dish_preferences') }} using (child_id, dish_id)
    group by child_id
)

select
    child_id,
    name,
    class_id,
    case
        when is_fed is not true then 'no plan'
        when misses is not null or unmet is not null then 'rules missed'
        else 'ok'
    end as status,
    coalesce(
        problem, misses, 'needs not met: ' || unmet, if(is_fed, null, 'not in meal_plan')
    ) as detail,
    coalesce(meets_needs, false) as meets_needs,
    liking,
    allergies,
    allergens,
    growth_flag,
    measurement_problem,
from {{ ref('marts.child_profiles') }}
left join misses using (child_id)
left join nutrition using (child_id)
left join likings using (child_id)
order by status = 'ok', status, child_id
