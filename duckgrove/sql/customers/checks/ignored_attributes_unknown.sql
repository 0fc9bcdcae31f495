-- ignore_attributes lists a name that is none of the customers file's further columns.
{% set known = extra_columns('customers') + private_columns('customers') -%}
{{ check_unknown_attributes(settings.ignore_attributes, known) }}
