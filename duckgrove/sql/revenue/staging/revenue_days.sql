-- Payments added up, to the as_of day.
-- Grain: one row per outlet and day with any payment.
--
-- outlet: The canteen, shop or till; 'all' if sales name none, 'unknown' where it was left blank.
-- day: The calendar day.
-- revenue: Money taken, less refunds.
-- refunds: Money refunded, as a positive amount.
-- visits: Payments, not counting refunds.
-- male_visits: Visits by men; NULL if sales have no gender.
-- female_visits: Visits by women; NULL if sales have no gender.
-- unknown_gender_visits: Visits whose gender is blank or not understood.
-- cards: Different cards that paid; NULL if sales have no card_id.
with payments as (
    select {{ sale_outlet() }} as outlet, paid_at::date as day, amount, card_id, gender
    from {{ source('sales') }}
    where paid_at::date <= {{ as_of }} and amount is not null
),

-- Words are looked up after adding up, so once a day instead of once a payment.
by_gender as (
    select
        outlet,
        day,
        {{ meaning('gender', settings.genders) }} as known_gender,
        sum(amount) as revenue,
        sum(greatest(-amount, 0)) as refunds,
        count(*) filter (amount >= 0) as visits
    from payments
    group by outlet, day, gender
),

card_counts as (
    select outlet, day, count(distinct card_id) filter (amount >= 0) as cards
    from payments
    where {{ has_column('sales', 'card_id') }}
    group by outlet, day
)

select
    outlet,
    day,
    sum(revenue)::decimal(18, 4) as revenue,
    sum(refunds)::decimal(18, 4) as refunds,
    sum(visits)::bigint as visits,
    {% for gender in ['male', 'female'] -%}
    sum(if(known_gender = {{ gender }}, visits, 0))
        filter ({{ has_column('sales', 'gender') }})::bigint as {{ (gender ~ '_visits') | identifier }},
    {% endfor -%}
    sum(if(known_gender is null, visits, 0))::bigint as unknown_gender_visits,
    max(cards) as cards,
from by_gender
left join card_counts using (outlet, day)
group by outlet, day
