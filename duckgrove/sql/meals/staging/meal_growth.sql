-- Each child's measurements against the growth references, and the energy that they call for.
-- Grain: one row per child who can be planned for.
{% macro lms_value(of, z) -%}
    ({{ of | safe }}.m * pow(1 + {{ of | safe }}.l * {{ of | safe }}.s * {{ z }}, 1 / {{ of | safe }}.l))
{%- endmacro %}
with interpolated as (
    select
        child_id,
        indicator,
        {
            {% for letter in ['l', 'm', 's'] %}
            {{ letter }}: weighted_avg({{ letter | safe }}, 1 - abs(child.age_months - growth.age_months))::decimal(18, 9)::double,
            {% endfor %}
        } as lms,
    from (
        select *, unnest([0, 1]) + floor(age_months)::integer as month
        from {{ ref('staging.meal_children') }}
    ) as child
    join {{ source('growth_references') }} as growth
        on growth.sex = child.sex and growth.age_months = child.month
    group by child_id, indicator
),

compared as (
    select child.*, heights.lms as height, masses.lms as mass
    from {{ ref('staging.meal_children') }} as child
    left join (from interpolated where indicator = 'height') as heights using (child_id)
    left join (from interpolated where indicator = 'bmi') as masses using (child_id)
    where problem is null
),

measured as (
    select
        *,
        weight_kg / pow(height_cm / 100, 2) as bmi,
        (pow(height_cm / height.m, height.l) - 1) / (height.l * height.s) as height_z,
        (pow(bmi / mass.m, mass.l) - 1) / (mass.l * mass.s) as plain_z,
        -- Beyond three deviations WHO measures BMI in steps of the last one.
        case
            when plain_z > 3 then 3 + (bmi - {{ lms_value('mass', 3) }})
                / ({{ lms_value('mass', 3) }} - {{ lms_value('mass', 2) }})
            when plain_z < -3 then -3 + (bmi - {{ lms_value('mass', -3) }})
                / ({{ lms_value('mass', -2) }} - {{ lms_value('mass', -3) }})
            else plain_z
        end as bmi_z,
        case
            when height_cm > 0 and height_cm < 2.5
                then 'height_cm is ' || height_cm || ', which looks like metres'
            when abs(height_z) > 6 then 'height_cm of ' || height_cm || ' is implausible at this age'
        end as height_problem,
        case
            when height_problem is not null then height_problem
            when weight_kg <= 0 or abs(bmi_z) > 5
                or (height_cm is null and weight_kg / mass.m / pow(height.m / 100, 2) not between 0.4 and 3)
                then 'weight_kg of ' || weight_kg || ' is implausible at this height and age'
                    || if(weight_kg > 0 and abs(bmi / 2 / mass.m - 1) < 0.2, '; is it in 斤 or pounds?', '')
        end as measurement_problem,
    from compared
)

select
    child_id,
    any_value(if(height_problem is null, height_z, null)) as height_z,
    any_value(if(measurement_problem is null, bmi_z, null)) as bmi_z,
    any_value(measurement_problem) as measurement_problem,
    max(base + per_cm * height.m + per_kg * mass.m * pow(height.m / 100, 2)) as median_energy,
    max(if(measurement_problem is null, base + per_cm * height_cm + per_kg * weight_kg, null))
        as own_energy,
from (
    select *, intercept + per_year * age_months / 12 + growth_kcal as base
    from measured as child
    left join (select * exclude (source) from {{ source('energy_equations') }}) as reference
        on {{ fits_child('age_years') }}
)
group by child_id
