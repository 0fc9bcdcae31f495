-- Every row of these days is repeated, and each copy is counted. Was an export saved twice?
-- severity: warn
with copies as (
    select 'sales' as source, outlet, paid_at::date as day, count(*) as row_count
    from {{ source('sales') }}
    where amount <> 0
    group by outlet, paid_at, amount, card_id
    union all
    select 'stock_issues', outlet, day, count(*)
    from {{ source('stock_issues') }}
    where amount <> 0
    group by outlet, day, amount, category
)

{{ check_repeated_days('copies', ['source', 'outlet']) }}
