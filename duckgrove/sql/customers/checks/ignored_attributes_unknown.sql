-- ignore_attributes lists a name that is none of the customers file's further columns.
select attribute, array_to_string(known, ', ') as further_columns
from (select {{ extra_columns('customers') + private_columns('customers') }}::varchar[] as known)
cross join unnest({{ settings.ignore_attributes }}::varchar[]) as ignored (attribute)
where not list_contains(list_transform(known, lambda header: lower(header)), lower(attribute))
order by all
