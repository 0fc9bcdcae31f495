-- The catalogue, with its meals, courses and allergens read, and whatever makes a dish unusable.
-- Grain: one row per dish.
{% set meal_words = {
    'breakfast': ['breakfast', '早餐', '早饭', '早'],
    'morning_snack': [
        'morning snack', 'morning tea', 'am snack', '早点', '早点心', '早加餐', '上午', '上午点心',
        '上午加餐',
    ],
    'lunch': ['lunch', 'lunches', '午餐', '午饭', '中餐', '中饭', '午', '中'],
    'snack': ['snack', '点心', '加餐', '间点', '晚点', '晚点心', '晚加餐'],
    'afternoon_snack': [
        'afternoon snack', 'afternoon tea', 'pm snack', '午点', '午加餐', '下午', '下午点心', '下午加餐',
        '午后', '午后点心', '午后加餐',
    ],
    'dinner': ['dinner', 'supper', '晚餐', '晚饭', '晚'],
} %}
{% set course_words = {
    'staple': [
        'staple', 'grain', 'starch', 'carb', 'carbohydrate', 'cereal', 'rice', 'noodle', 'pasta', 'bread',
        'porridge', '主食', '粥', '面点', '面食', '米饭',
    ],
    'main': ['main', 'entree', 'protein', 'meat', 'fish', 'poultry', '主菜', '荤菜', '荤', '大荤', '肉'],
    'vegetable': ['vegetable', 'veg', 'veggie', 'green', 'salad', '素菜', '蔬菜', '素'],
    'soup': ['soup', '汤', '汤品', '汤羹'],
    'drink': ['drink', 'beverage', '饮品', '饮料'],
    'fruit': ['fruit', '水果'],
} %}
{% set staple_name = '[饭飯粥饼餅]|[面麵]|[馒饅][头頭]|花卷|[窝窩][头頭]|包子?$|[饺餃]|馄饨|米[粉线]|[发發]糕'
    ~ '|\\b(rice|noodle|pasta|spaghetti|macaroni|bread|toast|bun|porridge|congee|oatmeal|dumpling)s?$' %}
{# In reverse order a word comes before its own beginning: 早点 before 早. #}
{% set meal_pattern = meal_words.values() | sum(start=[]) | sort(reverse=true) | join('|') %}
with listed as (
    select distinct
        dish_id, name, meals, course, min_grams, max_grams, max_repeats, cost, is_available,
        {% for nutrient in nutrients %}{{ nutrient | safe }}, {% endfor %}
        -- A further column such as "may contain" adds to a label, and never stands in for one.
        allergens
        {% for name in extra_columns('dishes') %}
        || if(
            regexp_matches(lower({{ name }}), 'al+erg|contains?(\b|_)|trace|[过過致]敏|可能含')
                and not {{ says_none((name | identifier) ~ '::varchar' | safe, of_child=true) }},
            ';' || {{ name | identifier }}, ''
        )
        {% endfor %} as label,
    from {{ source('dishes') }}
    where dish_id is not null
),

dishes as (
    select
        * replace (regexp_replace(label, '(?i)^(none|无);', '') as label),
        count(*) over (partition by dish_id) > 1 as has_conflict,
    from listed
    qualify row_number() over (partition by dish_id order by listed) = 1
),

labels as ({{ read_allergens('select label as text from dishes' | safe, 'label') }}),

food_names as (
    select dish_id, name as text from dishes
    union
    select dish_id, ingredient from {{ source('recipes') }}
    -- Further columns may list ingredients, or tick an allergen under its name.
    {% for name in extra_columns('dishes') %}
    union
    select dish_id, if(lower(cell) in {{ ticks }}, {{ name }}, cell)
    from (select dish_id, {{ name | identifier }}::varchar as cell from {{ source('dishes') }})
    where if(
        lower(cell) in {{ ticks }},
        not regexp_matches(lower({{ name }}), 'free|[无無不]'),
        regexp_matches(lower({{ name }}), 'ingredient|note|remark|comment|[配原]料|食材|成分|备注|備註')
    )
    {% endfor %}
),

implied as (
    select
        dish_id,
        list_distinct(flatten(list(allergens))) as implied,
        any_value(allergens) filter (text = name) as named_after,
    from food_names
    join ({{ read_allergens('from food_names' | safe, 'food') }}) using (text)
    join dishes using (dish_id)
    group by dish_id
),

read as (
    select
        dishes.*,
        case
            when {{ says_none('label') }} then []
            when labels.unread is null and labels.allergens <> [] then labels.allergens
        end as declared,
        coalesce(implied, []) as implied,
        named_after,
        regexp_extract_all(translate({{ plain_text('meals') }}, '點間後', '点间后'), {{ meal_pattern }})
            as meals_found,
        regexp_replace(
            translate({{ plain_text('course') }}, '湯葷飲麵點類', '汤荤饮面点类'), '( dish(es)?| course| food|s|类)$', ''
        ) as typed_course,
        ceil(greatest(coalesce(min_grams, least({{ settings.min_grams }}, max_grams)), 1)
            / {{ settings.portion_step }}) * {{ settings.portion_step }} as least_grams,
        floor(coalesce(max_grams, greatest({{ settings.max_grams }}, min_grams))
            / {{ settings.portion_step }}) * {{ settings.portion_step }} as most_grams,
        4 * protein + 9 * fat + 4 * carbohydrate as energy_of_parts,
    from dishes
    left join labels on labels.text = dishes.label
    left join implied using (dish_id)
)

select
    dish_id,
    coalesce(name, dish_id) as name,
    list_filter(
        [
            {% for meal, words in meal_words.items() %}
            if(list_has_any(meals_found, {{ words }}), {{ meal }}, null),
            {% endfor %}
        ],
        lambda meal: meal is not null
    ) as meals,
    case
        {% for course, words in course_words.items() %}
        when typed_course in {{ words }} then {{ course }}
        {% endfor %}
        when typed_course <> '' then {{ plain_text('course') }}
        -- With no course given, this much keeps a second staple off the plate.
        when regexp_matches(lower(name), {{ staple_name }}) and 4 * carbohydrate > energy / 2 then 'staple'
    end as course,
    label,
    if(declared is null, null, list_sort(list_distinct(declared || implied))) as allergens,
    list_sort(list_filter(implied, lambda name: name not in declared)) as undeclared,
    named_after,
    {% for nutrient in stated_nutrients %}{{ nutrient | safe }}, {% endfor %}
    if(sodium >= 0, sodium, null) as sodium,
    -- Retinol is a part of vitamin A, so the whole is a safe stand-in.
    if(retinol >= 0, retinol, vitamin_a) as retinol,
    least_grams as min_grams,
    most_grams as max_grams,
    coalesce(max_repeats, {{ settings.max_repeats }}) as max_repeats,
    cost,
    coalesce(is_available, true) and coalesce(max_repeats > 0, true) as is_available,
    case
        when has_conflict then 'listed twice, with different details'
        {% for nutrient in stated_nutrients %}
        when {{ nutrient | safe }} is null then {{ nutrient ~ ' is blank' }}
        when {{ nutrient | safe }} < 0 then {{ nutrient ~ ' is negative' }}
        {% endfor %}
        when energy > 2.5 * energy_of_parts + 20
            then 'energy is far above that of its protein, fat and carbohydrate; is it in kJ?'
        when energy < energy_of_parts / 2.5 - 20
            then 'energy is far below that of its protein, fat and carbohydrate'
        when protein + fat + carbohydrate > 105 then 'its nutrients weigh over 100 g in 100 g'
        when coalesce(meals_found, []) = [] then 'meals names no meal, such as lunch'
        when least_grams > most_grams
            then 'no multiple of portion_step lies between min_grams and max_grams'
    end as problem,
from read
