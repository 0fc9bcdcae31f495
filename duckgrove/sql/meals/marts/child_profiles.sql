-- Each child's allergies and growth, as the plan understands them.
-- Grain: one row per child.
--
-- sex: male or female.
-- age_years: Whole years of age on the first planned day.
-- allergies: The allergies as they were typed.
-- allergens: What they were read as: a list, none, or NULL where one is not recognised.
-- height_z: Height for age, in standard deviations from the median.
-- bmi_z: BMI for age, in standard deviations from the median.
-- growth_flag: Why a professional should see the child, by WHO's cut-offs. It sets no diet.
-- measurement_problem: Why the measurements were set aside, and the median child's used.
-- problem: Why the child can have no plan.
select
    child_id,
    name,
    class_id,
    sex,
    born_on,
    age_years,
    height_cm,
    weight_kg,
    allergies,
    if(allergens = [], 'none', array_to_string(allergens, ';')) as allergens,
    round(growth.height_z, 2) as height_z,
    round(growth.bmi_z, 2) as bmi_z,
    nullif(concat_ws(
        '; ',
        case
            when growth.height_z < -3 then 'severe stunting'
            when growth.height_z < -2 then 'stunting'
        end,
        case
            when growth.bmi_z < -3 then if(age_months < 61, 'severe wasting', 'severe thinness')
            when growth.bmi_z < -2 then if(age_months < 61, 'wasting', 'thinness')
            when growth.bmi_z > if(age_months < 61, 3, 2) then 'obesity'
            when growth.bmi_z > if(age_months < 61, 2, 1) then 'overweight'
            when growth.bmi_z > 1 then 'risk of overweight'
        end
    ), '') as growth_flag,
    measurement_problem,
    problem,
from {{ ref('staging.meal_children') }}
left join {{ ref('staging.meal_growth') }} as growth using (child_id)
order by child_id
