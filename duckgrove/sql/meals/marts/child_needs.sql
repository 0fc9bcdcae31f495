-- What each child needs in a day from the meals served. A dietitian should review the tables.
-- Grain: one row per child and nutrient.
--
-- nutrient: The nutrient, named as in the dishes.
-- unit: The unit of the amounts.
-- need: The amount to provide. For fat and carbohydrate, the middle of the range.
-- at_least: The floor on the week's average.
-- average_at_most: The ceiling on the week's average.
-- at_most: The upper limit, which holds on every day. Vitamin A's is on retinol where dishes state it.
-- keep_low: An advisory ceiling, as for sodium.
-- day_share: The part of a whole day that the meals served make up. The amounts are scaled by it.
-- source: Where the reference figures come from.
with served as (
    select round(coalesce(sum(share) filter (is_served), 0), 9) as day_share
    from {{ ref('staging.meal_shares') }}
),

fitting as (
    select child_id, reference.* replace (lower(nutrient) as nutrient)
    from {{ ref('staging.meal_children') }} as child
    join {{ source('nutrient_references') }} as reference on {{ fits_child('age_years') }}
    where problem is null and lower(standard) = {{ settings.standard }}
),

-- A standard with no table of energy, as the US has none, takes the median child's.
energies as (
    select
        child_id,
        coalesce(recommended, median_energy)
            * least(greatest(coalesce(own_energy / median_energy, 1), 0.9), 1.1) as kcal,
        coalesce(source, 'The energy equations') as source,
    from {{ ref('staging.meal_growth') }}
    left join (from fitting where nutrient = 'energy') using (child_id)
),

whole_day as (
    select child_id, 'energy' as nutrient, kcal as need, source from energies
    union all by name
    select
        child_id,
        nutrient,
        kcal / 100 / if(nutrient = 'fat', 9, 4) * least_percent as range_low,
        kcal / 100 / if(nutrient = 'fat', 9, 4) * most_percent as average_at_most,
        coalesce(recommended, (range_low + average_at_most) / 2) as need,
        greatest(recommended, range_low) as at_least,
        {% if has_column('dishes', 'retinol') %}
        if(nutrient = 'vitamin_a', null, upper_limit) as at_most,
        {% else %}
        upper_limit as at_most,
        {% endif %}
        advisory_limit as keep_low,
        fitting.source,
    from fitting
    join energies using (child_id)
    where nutrient <> 'energy'
    {% if has_column('dishes', 'retinol') %}
    union all by name
    select child_id, 'retinol' as nutrient, upper_limit as at_most, source
    from fitting
    where nutrient = 'vitamin_a'
    {% endif %}
)

select
    child_id,
    nutrient,
    {{ nutrient_unit('nutrient') }} as unit,
    {% for name in ['need', 'at_least', 'average_at_most', 'at_most', 'keep_low'] %}
    round({{ name | safe }} * day_share, 3) as {{ name | safe }},
    {% endfor %}
    day_share,
    source,
from whole_day, served
order by child_id, list_position({{ nutrients }}, nutrient)
