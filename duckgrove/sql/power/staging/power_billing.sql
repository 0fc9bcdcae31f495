-- What each customer's bills showed on each cut-off.
-- Grain: one row per cut-off and customer billed by then.
{% set seasons = {'jun_aug': 5, 'dec_feb': 11} %}
with bills as (
    select
        *,
        billed_on > known_on - interval 24 month and kwh is not null as is_recent,
        12 * year(billed_on) + month(billed_on) as month_number,
        {% for season, months_before in seasons.items() -%}
        -- The season's months up to the bill's last month, less those before its first.
        {% for back in ['0', 'months_covered'] -%}
        {{ ('- ' if loop.last else '') | safe }}(
            3 * ((month_number - {{ back | safe }} - {{ months_before }}) // 12)
            + least((month_number - {{ back | safe }} - {{ months_before }}) % 12, 3)
        )
        {% endfor %} as {{ season | identifier }},
        {% endfor %}
    from ({{ known_bills() }})
),

-- Distinct counts and a median beside the sums would take several times the memory, so each is
-- worked out from a few rows a customer.
bill_dates as (
    select known_on, customer_id, count(*) as bills
    from (select distinct customer_id, billed_on from {{ ref('marts.power_sales') }})
    inner join {{ ref('staging.power_cut_offs') }} on billed_on <= known_on
    group by all
),

periods as (
    select known_on, customer_id, meter_id, months_covered, count(*) as readings
    from ({{ known_bills() }})
    group by all
),

meters as (
    select
        known_on,
        customer_id,
        count(distinct meter_id) as meters,
        min(months_covered) filter (is_past_half) as billing_months,
    from (
        select
            *,
            2 * sum(readings) over (account order by months_covered) >= sum(readings) over account
                as is_past_half,
        from periods
        window account as (partition by known_on, customer_id)
    )
    group by all
),

totals as (
    select
        known_on,
        customer_id,
        min(billed_on) as first_billed_on,
        max(billed_on) as last_billed_on,
        sum(kwh) as kwh,
        sum(amount) as billed_amount,
        -- A credit counts at once, whatever its due date.
        sum(amount) filter (due_on < known_on or amount < 0) as due_amount,
        sum(kwh) filter (is_recent) / sum(months_covered) filter (is_recent) as usual_kwh,
        {% for season in seasons -%}
        sum((kwh * {{ season | identifier }} / months_covered)::decimal(18, 4)) filter (is_recent)
            / nullif(sum({{ season | identifier }}) filter (is_recent), 0)
            as {{ (season ~ '_kwh') | identifier }},
        {% endfor %}
    from bills
    group by known_on, customer_id
)

from totals
inner join bill_dates using (known_on, customer_id)
inner join meters using (known_on, customer_id)
