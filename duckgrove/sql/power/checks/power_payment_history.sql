-- Payments start long after the bills do, so balances are too high. Export both from the same day.
-- severity: warn
select
    (select min(due_on) from {{ ref('marts.power_sales') }} where amount > 0) as first_due_on,
    (select min(paid_on) from {{ ref('marts.power_payments') }}) as first_paid_on,
where first_paid_on - first_due_on > 60
