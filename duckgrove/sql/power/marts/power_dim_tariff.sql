-- Every tariff that is listed or in use.
-- Grain: one row per tariff.
--
-- tariff_id: The tariff's code.
-- tariff: The tariff's name, or else its code.
{{ renamed_comments('tariffs', 'tariff', ['tariff']) }}
{% set attributes = extra_attributes('tariffs', 'tariff', ['tariff'], merged=true) -%}
{{ code_dimension('tariffs', 'tariff', attributes) }}
