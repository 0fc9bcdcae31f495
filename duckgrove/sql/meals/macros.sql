{# The nutrients that every dish must state, then all those that are reported. #}
{% set stated_nutrients = [
    'energy', 'protein', 'fat', 'carbohydrate', 'calcium', 'iron', 'zinc', 'selenium',
    'vitamin_a', 'vitamin_b1', 'vitamin_b2', 'vitamin_c',
] %}
{% set nutrients = stated_nutrients + ['sodium', 'retinol'] %}
{% set meal_order = ['breakfast', 'morning_snack', 'lunch', 'snack', 'afternoon_snack', 'dinner'] %}
{% set ticks = ['yes', 'y', 'true', '1', 'x', '是', '有', '√', '✓', '✔'] %}

{% macro first_planned_day() -%}
    (date_trunc('week', {{ as_of }})::date + 7)
{%- endmacro %}

{% macro nutrient_unit(nutrient) -%}
    case
        when {{ nutrient | safe }} = 'energy' then 'kcal'
        when {{ nutrient | safe }} in ('protein', 'fat', 'carbohydrate') then 'g'
        when {{ nutrient | safe }} in ('selenium', 'vitamin_a', 'retinol') then 'µg'
        else 'mg'
    end
{%- endmacro %}

{# Typed text in lower case, without accents, full-width letters or invisible characters. #}
{% macro plain_text(text) -%}
    trim(regexp_replace(
        translate(
            lower(strip_accents({{ text | safe }})),
            'ａｂｃｄｅｆｇｈｉｊｋｌｍｎｏｐｑｒｓｔｕｖｗｘｙｚ／’＿－_-',
            'abcdefghijklmnopqrstuvwxyz/''    '
        ),
        '[\p{Zs}\p{Cf}\x00-\x08]+', ' ', 'g'
    ))
{%- endmacro %}

{# A cell's items, split at the usual separators but not at spaces. #}
{% macro listed_items(text) -%}
    list_filter(
        list_transform(
            regexp_split_to_array({{ plain_text(text) }}, '[,;/|+&，；、｜＋＆。\n\r\t]| and '),
            lambda item: trim(item)
        ),
        lambda item: item <> ''
    )
{%- endmacro %}

{# Whether a whole cell says that there is nothing. For a dish, a dash or N/A says too little. #}
{% macro says_none(text, of_child=false) -%}
    (rtrim({{ plain_text(text) }}, '.。 ') in (
        'none', 'no', 'nil', 'no allergens', '无', '無', '没有', '不含', '无过敏原', '无过敏源',
        'no allergen', 'allergen free', '沒有', '無過敏原', '無過敏源', '不含过敏原', '不含過敏原'
        {%- if of_child %},
        '', '/', '—', '——', '–', '0', 'n', 'na', 'n/a', 'null', 'false', 'nka', 'nkfa', 'nothing',
        'none known', 'no allergy', 'no allergies', 'no known allergies', 'no food allergies',
        '否', '暂无', '未发现', '不过敏', '无过敏', '无过敏史', '没有过敏', '无食物过敏',
        'no known allergy', 'no known food allergies', 'not allergic', 'normal', '正常', '无忌口',
        '无已知过敏', '暫無', '不過敏', '無過敏', '無過敏史', '沒有過敏', '無食物過敏'
        {%- endif %}
    ))
{%- endmacro %}

{# A query of `text`, the `allergens` that it names, and what is left `unread`, for each distinct
   `text` of a query. The longest name wins, so 鱿鱼 is no fish. `kind` is child, label or food. #}
{% macro read_allergens(texts, kind) -%}
    {% set fillers = {
        'child': [
            '\\b(allerg(y|ies|ic)|intoleran(t|ce)|severe(ly)?|mild(ly)?|anaphyla(xis|ctic)|disease)\\b',
            '\\b(to|and|or|all|no|yes|has|is|avoids?|foods?|products?)\\b',
            '\\b(maybe|possibl[ey]|probably|suspected|free|epi ?pen)\\b',
            "\\b(cannot|can'?t|must not) (eat|have|drink)\\b",
            '是否|有无|[过過]敏史?|不耐受?|不[能可]?[吃喝含]|[严嚴]重|[轻輕][微度]|所有|各[种種]|食[物品]',
            '[制製]品|以及|[还還]有|疑似|可能|[怀懷]疑|[忌禁][食口]?|\\b\\d[.、)）]',
            '[对對和与與及其或类類是有均都无無]',
        ],
        'label': ['\\b(may|contains?|traces?|of|and|or|products?)\\b', '可能|含有?|[制製]品|[和与與及其或类類]'],
        'food': ['.'],
    } -%}
    with known as (
        select * from {{ ref('staging.meal_allergen_words') }}
        {% if kind != 'food' %}where not only_in_food_names{% endif %}
    ),

    matcher as (
        select string_agg(pattern, '|' order by length(word) desc, word) as pattern from known
    ),

    -- A pattern that is no constant is compiled for every row, so all texts are marked as one.
    joined as (
        select
            list(text order by text) as texts,
            string_agg({{ plain_text('text') }}, chr(1) order by text) as whole,
        from (select distinct text from ({{ texts }}) where text is not null)
    ),

    marked as (
        select
            unnest(texts) as text,
            unnest(string_split(
                regexp_replace(whole, pattern, chr(2) || '\0' || chr(3), 'g'), chr(1)
            )) as marks,
        from joined, matcher
    ),

    found as (
        select
            text,
            regexp_extract_all(marks, '\x02(.*?)\x03', 1) as words,
            regexp_replace(marks, '\x02.*?\x03', ' ', 'g') as rest,
        from marked
    ),

    named as (
        select text, list_sort(list_distinct(flatten(list(known.allergens)))) as allergens
        from (select text, unnest(words) as word from found)
        join known using (word)
        group by text
    )

    select
        text,
        coalesce(allergens, []) as allergens,
        nullif(trim(regexp_replace(
            rest,
            {{ '(' ~ fillers[kind] | join('|') ~ '|[\\s,;/|+&.:!()\\[\\]"\'\\\\，；、｜＋＆。：！（）【】“”·])+' }},
            ' ', 'g'
        )), '') as unread,
    from found
    left join named using (text)
{%- endmacro %}

{% macro solid_ingredients() -%}
    from {{ source('recipes') }} where lower(ingredient) not in ('water', '水', '清水')
{%- endmacro %}

{# Whether a row of a reference table, `reference`, fits the row `child`. #}
{% macro fits_child(age) -%}
    lower(reference.sex) in (child.sex, 'any')
    and lower(reference.activity) in ({{ settings.activity }}, 'any')
    and child.{{ age | safe }} >= reference.age_from
    and child.{{ age | safe }} < reference.age_below
{%- endmacro %}

{# Whether the row `child` may eat the row `dish`. Unknown allergens are NULL, on either side. #}
{% macro is_safe_for_child() -%}
    coalesce(child.allergens = [] or not list_has_any(child.allergens, dish.allergens), false)
{%- endmacro %}

{# The three models of taste, each trained on a query of staging.meal_ratings' rows. #}
{% macro train_blend(ratings) -%}
    from train_recommender(
        {{ ('(' ~ ratings ~ ')') | string_literal }}, 'child_id', 'dish_id', 'score',
        options := {scale: [0, 1], time: 'rated_on'}
    )
{%- endmacro %}

{% macro train_tastes(ratings, owner) -%}
    from train_classifier(
        {{ ('(' ~ ratings ~ ')') | string_literal }}, 'is_liked',
        algorithm := 'ftrl',
        features := ['dish_id', 'course', 'main_ingredient'],
        group_by := [{{ owner }}],
        options := {order_by: 'rated_on'}
    )
{%- endmacro %}

{# Each model's opinion of each dish that is safe for each of `children`. The models are named as
   text, and `ratings` are those that they learned from. #}
{% macro score_dishes(children, ratings, blend, class_tastes, child_tastes) -%}
    with pairs as (
        select child_id, class_id, dish_id, course, main_ingredient
        from ({{ children }}) as child
        join {{ ref('staging.meal_dish_traits') }} as dish on {{ is_safe_for_child() }}
        where dish.is_served
    ),

    class_pairs as (select distinct * exclude (child_id) from pairs),

    popularity as (
        select dish_id, (count_if(is_liked) + 1) / (count(*) + 2) as popularity
        from ({{ ratings }})
        group by dish_id
    ),

    -- The blank id keeps the list from being unknown to a model with no ratings.
    offered as (select dish_id from pairs union select ''),

    ranked as (
        select
            child_id,
            dish_id,
            1 - (rank - 0.5) / (
                select count(*) from popularity semi join pairs using (dish_id)
            ) as blend_score,
        from recommend({{ blend }}, k := 300, items := 'offered', repeat := true)
        where dish_id <> ''
    ),

    raters as (select distinct child_id from ranked),

    {% for owner, model, rows in [('class', class_tastes, 'class_pairs'), ('child', child_tastes, 'pairs')] %}
    by_{{ owner | safe }} as (
        select
            {{ owner | safe }}_id,
            dish_id,
            if(prediction, probability, 1 - probability) as {{ owner | safe }}_chance,
        from predict({{ model }}, {{ rows }})
    ){{ ',' | safe if loop.first }}
    {% endfor %}

    select
        pairs.child_id, pairs.class_id, pairs.dish_id, course,
        -- A rated dish that the blend leaves off a child's list ranks last.
        coalesce(blend_score, if(popularity is not null and raters.child_id is not null, 0, null))
            as blend_score,
        class_chance, child_chance, popularity,
    from pairs
    left join ranked using (child_id, dish_id)
    left join by_class using (class_id, dish_id)
    left join by_child using (child_id, dish_id)
    left join popularity using (dish_id)
    left join raters using (child_id)
{%- endmacro %}

{# The rows of `score_dishes` with `liking` and `is_in_pool`, leaving out the stage `without`.
   The pool is every child's best third by the blend, and the dishes that nobody has rated. The
   class's model then drops the worst quarter of each course. #}
{% macro weigh_dishes(scores, without=none) -%}
    with scores as ({{ scores }}),

    pools as (
        select
            class_id,
            dish_id,
            {% if without != 'blend' %}coalesce(max(blend_score) >= 2 / 3, true) and{% endif %}
            {% if without != 'class_ftrl' %}
            cume_dist() over (partition by class_id, course order by max(class_chance)) > 0.25 and
            {% endif %}
            true as is_in_pool,
        from scores
        group by class_id, dish_id, course
    )

    select
        scores.*,
        is_in_pool,
        round(coalesce(list_avg([
            {% if without != 'blend' %}blend_score,{% endif %}
            {% if without != 'class_ftrl' %}class_chance,{% endif %}
            {% if without != 'child_ftrl' %}child_chance,{% endif %}
        ]), popularity, 0.5), 4) as liking,
    from scores
    join pools using (class_id, dish_id)
{%- endmacro %}

{# Each child's first dishes of a query like `weigh_dishes`: their own picks, then the popular. #}
{% macro pick_dishes(weighed) -%}
    select
        child_id,
        dish_id,
        liking,
        is_in_pool and liking > 0.5 and child_chance is not null as is_pick,
        row_number() over (
            partition by child_id
            order by is_pick desc, if(is_pick, liking, popularity) desc nulls last, dish_id
        ) as rank,
    from ({{ weighed }})
    qualify rank <= {{ settings.recommendations }}
{%- endmacro %}

{# The options of choose_dishes and plan_menu. `more` adds to them. #}
{% macro menu_options(allowed, more={}) -%}
    {{ dict(
        allowed=allowed | string,
        meal_shares=settings.meal_shares,
        max_meal_grams=settings.max_meal_grams,
        step=settings.portion_step,
        max_dishes=settings.max_dishes,
        **dict(
            more,
            **({'required_courses': settings.required_courses}
                if settings.required_courses and has_column('dishes', 'course') else {})
        )
    ) }}
{%- endmacro %}

{# A query of each child's amount of each nutrient on each day of a `plan`.
   A day with a dish that leaves a nutrient blank has no amount of it. #}
{% macro daily_amounts(plan) -%}
    unpivot (
        select
            child_id,
            day,
            {% for nutrient in nutrients %}
            if(count({{ nutrient | safe }}) = count(*),
                sum((grams * {{ nutrient | safe }} / 100)::decimal(18, 6)), null)::double as {{ nutrient | safe }},
            {% endfor %}
        from (select child_id, day, dish_id, grams from {{ plan }})
        join {{ ref('staging.meal_dishes') }} using (dish_id)
        group by child_id, day
    )
    on columns(* exclude (child_id, day)) into name nutrient value amount
{%- endmacro %}

{# A query of each child's needs beside what a `plan` gives. #}
{% macro nutrition_of(plan) -%}
    with weekly as (
        select
            child_id,
            nutrient,
            round(sum(amount::decimal(18, 6)) / {{ settings.days }}, 3)::double as amount,
            round(max(amount), 3) as highest_day,
        from ({{ daily_amounts(plan) }})
        group by child_id, nutrient
        -- Only sodium can be unknown.
        having nutrient <> 'sodium' or count(*) = {{ settings.days }}
    )

    select
        needs.child_id, needs.nutrient, unit, weekly.amount, need,
        round(weekly.amount / need, 4) as share_of_need,
        at_least, average_at_most, weekly.highest_day, at_most, keep_low,
        round(
            100 * weekly.amount / energy.amount
                * map {'protein': 4, 'fat': 9, 'carbohydrate': 4}[needs.nutrient], 2
        ) as percent_of_energy,
        case
            when needs.nutrient = 'energy' then abs(share_of_need - 1) <= 0.05
            when average_at_most is not null then weekly.amount between at_least and average_at_most
            when keep_low is not null then weekly.amount <= keep_low
            when at_least is not null then weekly.amount >= 0.9 * at_least
            else weekly.highest_day <= at_most
        end as is_met,
    from {{ ref('marts.child_needs') }} as needs
    join (from weekly where nutrient = 'energy') as energy using (child_id)
    left join weekly on weekly.child_id = needs.child_id and weekly.nutrient = needs.nutrient
{%- endmacro %}
