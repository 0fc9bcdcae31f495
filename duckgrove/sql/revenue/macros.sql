{# The columns of marts.daily_revenue, which a user's own column must not displace. #}
{% set DAILY_COLUMNS = [
    'outlet', 'day', 'revenue', 'refunds', 'visits', 'male_visits', 'female_visits',
    'unknown_gender_visits', 'cards', 'weekday', 'is_holiday', 'is_open', 'condition',
    'night_condition', 'high', 'low', 'stock_vegetables', 'stock_non_staple', 'stock_eggs',
    'stock_meat', 'stock_seafood', 'stock_soy_products', 'stock_grain_and_oil', 'stock_seasoning',
    'stock_drinks', 'stock_fruit', 'stock_other', 'stock_total', 'holiday_answer',
] %}

{# A sale's outlet, never NULL. #}
{% macro sale_outlet() -%}
    coalesce(outlet, {{ 'unknown' if has_column('sales', 'outlet') else 'all' }})
{%- endmacro %}

{# The outlet on another source's row. NULL means all, as it must where sales name no outlets. #}
{% macro stated_outlet() -%}
    {% if has_column('sales', 'outlet') %}outlet{% else %}null::varchar{% endif %}
{%- endmacro %}

{# A word without the case, spacing and punctuation that vary between typists. #}
{% macro folded(column) -%}
    regexp_replace(replace(lower({{ column | identifier }}), '&', 'and'), '[\s\p{Z}_-]', '', 'g')
{%- endmacro %}

{# What a column's word means in a vocabulary from the settings; NULL for an unknown word. #}
{% macro meaning(column, vocabulary) -%}
    case
        {% for name, words in vocabulary.items() -%}
        when list_contains(
            list_transform({{ [name] + words }}, lambda word: {{ folded('word') }}),
            {{ folded(column) }}
        ) then {{ name }}
        {% endfor -%}
    end
{%- endmacro %}

{# The one or two numbers in a temperature cell (7, 7℃/-7℃, -7~-1°C), with NULL where unreadable. #}
{% macro temperatures(column) -%}
    list_transform(
        regexp_split_to_array(
            regexp_replace(
                translate(replace(lower({{ column | identifier }}), '零下', '-'), '−－–,', '---.'),
                '([\d℃℉°cf度])\s*-', '\1/', 'g'
            ),
            '[/／~～至]'
        ),
        lambda part: try_cast(regexp_replace(part, '[\s\p{Z}℃℉°ºcf度]', '', 'g') as double)
    )
{%- endmacro %}

{# The methods of `forecast` that are compared, each with its algorithm in `train_regressor`. #}
{% set COMPARED = {
    'blend': none, 'tuned_forest': 'random_forest', 'ridge': 'ridge', 'svm': 'svm',
    'xgboost': 'xgboost', 'same_weekday': none,
} %}

{# Further columns of the weather and the calendar, under their names in marts.daily_revenue. #}
{% set IGNORED = settings.ignore_attributes | map('lower') | list %}
{% set EXTRAS = {'weather': [], 'calendar': []} %}
{% for source_name, taken in [
    ('weather', DAILY_COLUMNS), ('calendar', DAILY_COLUMNS + extra_columns('weather') | list)
] %}
    {% set names = extra_columns(source_name) | list %}
    {% for name in names if name | lower not in IGNORED %}
        {% set others = names | reject('eq', name) | list %}
        {% set _ = EXTRAS[source_name].append(unused_name(name, source_name, taken + others)) %}
    {% endfor %}
{% endfor %}

{# The columns of staging.revenue_series that are known in advance. A user's column has its
   source as a prefix, so that it cannot clash with a column of a function's result. #}
{% set KNOWN = [] %}
{% set has_temperatures = has_column('weather', 'high') or has_column('weather', 'low') %}
{% for name, column, is_there in [
    ('is_holiday', 'is_holiday', has_column('calendar', 'is_holiday')),
    ('is_wet', 'condition', has_column('weather', 'condition')),
    ('high', 'high', has_temperatures),
    ('low', 'low', has_temperatures),
] if is_there and column not in IGNORED %}
    {% set _ = KNOWN.append(name) %}
{% endfor %}
{% for source_name, names in EXTRAS.items() %}
    {% for name in names %}{% set _ = KNOWN.append(source_name ~ '.' ~ name) %}{% endfor %}
{% endfor %}

{# The functions refuse an empty table, so one row without an outlet stands in. Filter it out. #}
{% macro or_stand_in(rows) -%}
    from {{ rows }}
    union all by name
    select {{ as_of }} as day, 1 as revenue, 1 as part where not exists (from {{ rows }})
{%- endmacro %}

{# The arguments that every call of `forecast` and `backtest` shares. #}
{% macro series_arguments(method, known=KNOWN) -%}
    day := 'day',
    value := 'revenue',
    horizon := {{ settings.horizon_days }},
    known := {{ known }},
    group_by := ['outlet'],
    options := {{ {'method': method, 'country': settings.country, 'coverage': settings.coverage} }}
{%- endmacro %}

{# Past forecasts of the largest outlets by one method. The origins are dates, so that every
   method has the same ones. #}
{% macro backtested(method, outlets) -%}
    {% set origins = [] -%}
    {% for count in range(1, settings.backtest_origins + 1) -%}
        {% set _ = origins.append(as_of.fromordinal(as_of.toordinal() - count * settings.horizon_days)) -%}
    {% endfor -%}
    from (
        with largest as (
            select series.*
            from {{ ref('staging.revenue_series') }} as series
            inner join {{ ref('staging.revenue_activity') }} using (outlet)
            where revenue is not null and size_rank <= {{ outlets }}
        ),

        history as ({{ or_stand_in('largest' | identifier) }})

        select outlet, origin, day, actual, forecast, lower, upper, method
        from backtest('history', origins := {{ origins }}, {{ series_arguments(method) }})
        where outlet is not null and forecast is not null and actual is not null
    )
{%- endmacro %}

{# The paper's features, as far as the files have them. SAME_DAY are known only afterwards. #}
{% set PAPER_KNOWN = ['is_holiday'] * has_column('calendar', 'is_holiday')
    + ['condition'] * has_column('weather', 'condition') + ['high', 'low'] * has_temperatures %}
{% set SAME_DAY = ['male_visits', 'female_visits'] if has_column('sales', 'gender') else ['visits'] %}
{% for category in settings.stock_categories if category != 'other' and has_source('stock_issues') %}
    {% set _ = SAME_DAY.append('stock_' ~ category) %}
{% endfor %}
