-- ignore_attributes names a column that neither the weather nor the calendar has.
{% set known = ['is_holiday', 'condition', 'high', 'low'] + extra_columns('weather') + extra_columns('calendar') -%}
{{ check_unknown_attributes(settings.ignore_attributes, known) }}
