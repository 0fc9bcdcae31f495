-- ignore_attributes or code_attributes lists a name that is not among the known columns.
{% set known = ['region_id', 'tariff_id'] + extra_columns('power_customers') + extra_columns('power_sales')
    + private_columns('power_customers') + private_columns('power_sales') + FIGURES | list -%}
{{ check_unknown_attributes(settings.ignore_attributes + settings.code_attributes, known) }}
