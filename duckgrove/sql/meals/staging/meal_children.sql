-- The children as listed, with their allergies read, and whatever stops a plan.
-- Grain: one row per child.
with spelled as (
    select
        * replace (
            case
                when {{ plain_text('sex') }} in ('male', 'm', 'boy', '男', '男孩', '男性') then 'male'
                when {{ plain_text('sex') }} in ('female', 'f', 'girl', '女', '女孩', '女性')
                    then 'female'
            end as sex
        ),
    from {{ source('children') }}
    where child_id is not null
),

-- A child may have a row for each allergy.
merged as (
    select
        child_id,
        {% for name in ['name', 'class_id', 'sex', 'born_on', 'height_cm', 'weight_kg'] %}
        max({{ name | safe }}) as {{ name | safe }},
        {% endfor %}
        greatest(
            count(distinct name), count(distinct class_id), count(distinct sex),
            count(distinct born_on), count(distinct height_cm), count(distinct weight_kg)
        ) > 1 as has_conflict,
    from spelled
    group by child_id
),

cells as (from {{ ref('staging.meal_allergy_texts') }}),

readings as ({{ read_allergens('from cells' | safe, 'child') }}),

-- Every cell must name an allergen. A tick under "Has allergies" need not, if another cell does.
typed as (
    select
        child_id,
        string_agg(text, '; ' order by text) as allergies,
        list_sort(list_distinct(flatten(list(allergens)))) as named,
        string_agg(
            coalesce(unread, if(allergens = [] and not is_tick, text, null)), '; ' order by text
        ) as unread,
    from cells
    join readings using (text)
    group by child_id
),

aged as (
    select
        merged.*,
        date_sub('year', born_on, {{ first_planned_day() }}) as age_years,
        ({{ first_planned_day() }} - born_on) / 30.4375 as age_months,
        allergies,
        case
            when allergies is null then []
            when unread is null and named <> [] then named
        end as allergens,
        coalesce(unread, allergies) as unread,
    from merged
    left join typed using (child_id)
)

select
    * exclude (has_conflict, unread),
    case
        when allergens is null
            then 'allergy not recognised: "' || unread
                || '". Reword it, or add it to allergen_names and label the dishes'
        when has_conflict then 'listed twice, with different details'
        when name is not null and count(distinct allergens) over (
            partition by class_id, born_on, replace({{ plain_text('name') }}, ' ', '')
        ) > 1 then 'listed under two ids, with different allergies'
        when class_id is null then 'class_id is blank'
        when sex is null then 'sex is blank or not recognised; write male or female'
        when born_on is null then 'born_on is blank'
        when not exists (
            from {{ source('nutrient_references') }} as reference
            where lower(standard) = {{ settings.standard }} and lower(nutrient) = 'protein'
                and {{ fits_child('age_years') }}
        ) then 'born on ' || born_on || ', and nutrient_references has nothing for that age'
    end as problem,
from aged as child
