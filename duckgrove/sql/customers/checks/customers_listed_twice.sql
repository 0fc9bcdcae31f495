-- Customers have several rows that differ; only one of each is used.
-- severity: warn
{{ check_conflicting_customers('customers') }}
