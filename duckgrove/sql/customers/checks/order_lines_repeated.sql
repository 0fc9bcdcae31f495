-- Every order line of these days is repeated, and each copy is counted. Was an export saved twice?
-- severity: warn
with orders as (select distinct order_id, ordered_on as day from {{ source('orders') }}),

-- Counting whole orders first leaves few days whose lines need comparing.
sizes as (
    select day, row_count
    from (select order_id, count(*) as row_count from {{ source('order_lines') }} group by order_id)
    inner join orders using (order_id)
),

copies as (
    select day, count(*) as row_count
    from {{ source('order_lines') }}
    inner join (from orders semi join ({{ check_repeated_days('sizes') }}) using (day)) using (order_id)
    group by day, order_id, product_id, quantity, amount
)

{{ check_repeated_days('copies') }}
