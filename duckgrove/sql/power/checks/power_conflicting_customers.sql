-- These customers have rows that disagree, which are merged into one.
-- severity: warn
{{ check_conflicting_customers('power_customers') }}
