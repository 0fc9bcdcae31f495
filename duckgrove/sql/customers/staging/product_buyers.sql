-- Each product's buyers, described only by what was known when the period ended.
-- Grain: one row per period, product and customer with a net amount above zero.
--
-- amount_band: The fifth of the product's buyers that the amount falls in: low, fairly low, medium,
--   fairly high or high. Equal amounts share a band.
-- frequency: Orders for the product in the period: once, twice, 3 to 5 times, or 6 or more times.
-- recency: How long before the period's end the product was last ordered.
-- previous_period: Whether the customer bought the product the period before; blank where the history
--   does not cover that period.
-- region: The customer file's region; else urban, suburban or rural from the address; else unknown.
-- amount: Spent on the product in the period, net of returns.
-- quantity: Units bought in the period, net of returns.
with buyers as (
    from {{ ref('staging.customer_purchases') }}
    where customer_id is not null and amount > 0
),

binned as (
    select *, {{ bin_of_five('max(bin) over (partition by product_id, period)') }} as grade
    from discretize('buyers', 'amount', bins := 5, group_by := ['product_id', 'period'])
),

described as (
    select
        product_id,
        customer_id,
        period,
        starts_on,
        ends_on,
        amount,
        quantity,
        order_count,
        last_ordered_on,
        {{ scale('amount_band') }}[grade] as amount_band,
        {{ scale('frequency') }}[
            case when order_count <= 2 then order_count when order_count <= 5 then 3 else 4 end
        ] as frequency,
        {{ scale('recency') }}[
            3 - (ends_on - last_ordered_on > 30)::integer - (ends_on - last_ordered_on > 60)::integer
        ] as recency,
        case
            when not has_previous then null
            when earlier.has_bought then 'bought'
            else 'did not buy'
        end as previous_period
    from binned
    inner join {{ ref('marts.customer_periods') }} using (period)
    left join (
        select product_id, customer_id, period - 1 as period, true as has_bought from buyers
    ) as earlier using (product_id, customer_id, period)
)

select described.*, product_mix, customer_size, coalesce(region, 'unknown') as region, category
    {{- attributes() }}
from described
inner join {{ ref('staging.customer_baskets') }} using (period, customer_id)
left join {{ ref('staging.customer_profiles') }} using (customer_id)
