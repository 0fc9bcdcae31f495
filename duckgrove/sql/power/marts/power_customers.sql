-- Each customer's attributes, use and account, as known on the as_of day.
-- Grain: one row per customer, those with no bills included.
--
-- customer_id: The customer's account; 'unknown' gathers bills and payments that name none.
-- tariff_id: The listed tariff, or else that of the latest bill, or else 'unknown'.
-- meters: Different meters ever billed; NULL if bills have no meter_id.
-- bills: Different dates on which the customer was billed.
-- first_billed_on: The date of the first bill.
-- last_billed_on: The date of the latest bill.
-- billing_months: The median number of months that a bill covers.
-- kwh: All electricity billed, in kWh.
-- kwh_last_year: Electricity billed for the twelve months that end with the as_of month.
-- kwh_per_month: kwh_last_year per month that bills cover, all meters together; NULL with no bill.
-- kwh_per_month_year_before: The same for the twelve months before.
-- billed_amount: All money billed; NULL if bills have no amount.
-- paid_amount: All money received; NULL without a payments file.
-- last_paid_on: The date of the latest payment.
-- balance: billed_amount less paid_amount; negative when in credit.
-- overdue_amount: Money past its due date and unpaid. Payments settle the oldest bills first.
-- kwh_trend: The change in kwh_per_month from the year before; 0.1 is a rise of 10%.
-- jun_aug_ratio: Monthly use in June to August over that of all months, in the last two years.
-- dec_feb_ratio: The same for December to February.
-- bills_due: Bills of the last two years whose days of grace have run out; NULL without payments.
-- late_bills: Those of them that were still unpaid by then.
-- late_share: late_bills over bills_due.
-- overdue_share: overdue_amount over the mean amount billed on a date.
{% call(header, name, origin) each_attribute() %}{% if origin == 'power_sales' and name.isprintable() -%}
-- {{ name | identifier }}: Your bills' column of that name, on the latest bill.
{% endif %}{% endcall -%}
select * exclude (known_on)
from {{ ref('staging.power_profiles') }}
where known_on = {{ as_of }}
order by customer_id
