-- Every region that is listed or in use.
-- Grain: one row per region.
--
-- region_id: The region's code.
-- region: The region's name, or else its code.
{{ renamed_comments('regions', 'region', ['region']) }}
{% set attributes = extra_attributes('regions', 'region', ['region'], merged=true) -%}
{{ code_dimension('regions', 'region', attributes) }}
