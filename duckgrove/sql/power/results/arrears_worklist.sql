-- Whom to call first: customers with overdue money or a habit of paying late, by money at risk.
-- Grain: one row per customer to call.
--
-- rank: 1 is the first to call.
-- money_at_risk: overdue_amount, plus upcoming_amount times late_probability.
-- days_overdue: Days since the oldest unpaid bill fell due.
-- upcoming_amount: Money billed and not yet due, or else a usual bill if another is expected.
-- late_probability: The share of bills paid late, counting one more at all customers' rate.
-- reason: Why the customer is listed, in words.
{% if not (has_source('power_payments') and has_column('power_sales', 'amount')) -%}
    {{ skip('it needs power_payments, and bills with an amount') }}
{% endif -%}
with accounts as (
    select
        customer_id,
        region_id,
        tariff_id,
        overdue_amount,
        last_paid_on,
        bills_due,
        late_bills,
        balance > overdue_amount as is_billed,
        case
            when balance > overdue_amount then balance - overdue_amount
            when last_billed_on + to_months(2 * billing_months) >= {{ as_of }}
                then greatest(billed_amount / bills + least(balance, 0), 0)
            else 0
        end::decimal(18, 2) as upcoming_amount,
        (late_bills + coalesce(sum(late_bills) over () / nullif(sum(bills_due) over (), 0), 0))
            / (bills_due + 1) as late_probability,
    from {{ ref('marts.power_customers') }}
    -- Bills that name no customer leave nobody to call.
    where customer_id <> 'unknown'
),

-- Payments settle the oldest bills, so the overdue money is that of the newest.
unpaid_bills as (
    select accounts.customer_id, bills.due_on
    from {{ ref('marts.power_sales') }} as bills
    inner join accounts using (customer_id)
    where accounts.overdue_amount > 0 and bills.due_on < {{ as_of }} and bills.amount > 0
    qualify accounts.overdue_amount > coalesce(sum(bills.amount) over (
        partition by accounts.customer_id order by bills.due_on desc
        range between unbounded preceding and current row exclude group
    ), 0)
),

ages as (
    select customer_id, {{ as_of }} - min(due_on) as days_overdue from unpaid_bills group by customer_id
),

calls as (
    select
        *,
        (overdue_amount + round(upcoming_amount * late_probability, 2))::decimal(18, 4) as money_at_risk,
    from accounts
    left join ages using (customer_id)
    where overdue_amount > 0 or (late_probability >= 0.5 and late_bills > 0 and upcoming_amount > 0)
)

select
    row_number() over (order by money_at_risk desc, customer_id) as rank,
    customer_id,
    region_id,
    tariff_id,
    money_at_risk,
    overdue_amount,
    days_overdue,
    upcoming_amount,
    late_probability,
    last_paid_on,
    concat_ws(
        '; ',
        if(
            overdue_amount > 0,
            format('{:,.2f} overdue', overdue_amount::double)
                || coalesce(if(days_overdue = 1, ' since yesterday', ' for up to ' || days_overdue || ' days'), ''),
            'Nothing overdue yet'
        ),
        if(bills_due > 0, format('late with {} of {} recent bills', late_bills, bills_due), null),
        if(
            upcoming_amount > 0,
            format(
                if(is_billed, '{:,.2f} billed and not yet due', 'next bill about {:,.2f}'),
                upcoming_amount::double
            ),
            null
        )
    ) as reason,
from calls
order by rank
