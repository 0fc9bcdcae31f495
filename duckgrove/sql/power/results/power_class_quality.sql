-- How well the published rules find each class among held-out customers.
-- Grain: one row per class.
--
-- class: The class.
-- meaning: What puts a customer in it.
-- training_customers: Customers of the class that were learned from.
-- held_out_customers: Customers of the class that were held out.
-- share: The class's share of the held-out customers, which is the precision of a guess.
-- precision: Of held-out customers given the class, the share that was in it.
-- recall: Of held-out customers in the class, the share that was given it.
-- is_learned: Whether a rule gives the class, with a precision two standard errors above a guess.
-- verdict: The same in words.
with counts as (
    select
        label as class,
        count(*) filter (not is_held_out) as training_customers,
        count(*) filter (is_held_out) as held_out_customers,
    from {{ ref('staging.power_labels') }}
    group by label
),

-- A class can be too rare to be among the customers drawn.
classes as (
    select class from counts
    union
    select class
    from {{ ref('marts.power_dim_customer') }}
    where class is not null and (select predicts from {{ ref('staging.power_target') }}) = 'class'
),

answers as (
    select prediction as class, count(*) as named, count(*) filter (prediction = label) as hits
    from {{ ref('staging.power_answers') }}
    where model = 'published rules'
    group by prediction
),

rates as (
    select
        class,
        named,
        coalesce(counts.training_customers, 0) as training_customers,
        coalesce(counts.held_out_customers, 0) as held_out_customers,
        counts.held_out_customers / nullif(sum(counts.held_out_customers) over (), 0) as share,
        hits / named as precision,
        coalesce(hits, 0) / nullif(counts.held_out_customers, 0) as recall,
    from classes
    left join counts using (class)
    left join answers using (class)
)

select
    predicts,
    class,
    case
        when predicts = 'class' then 'The class in the customer file'
        when predicts = 'arrears' then format(
            '{} bill due in the next {} month(s) is paid over {} days late',
            if(class = 'late', 'A', 'No'), months_ahead, {{ settings.grace_days }}
        )
        else format('Use in the next {} month(s) is ', months_ahead) || coalesce(nullif(concat_ws(
            ' and ',
            'at least ' || try_cast(low as bigint),
            'under ' || try_cast(high as bigint)
        ), '') || ' kWh a month', 'the same for all')
    end as meaning,
    training_customers,
    held_out_customers,
    share,
    precision,
    recall,
    coalesce(precision - share > 2 * sqrt(share * (1 - share) / named), false) as is_learned,
    case
        when is_learned then 'Learned'
        when count(*) over () = 1 then 'Nothing to learn: no other class occurs'
        when class not in (select class from {{ ref('results.power_rules') }})
            then 'Could not be learned: no rule gives this class'
        when held_out_customers < 5 then 'Too few held-out customers to tell'
        else 'Could not be learned: the rules find it no better than a guess'
    end as verdict,
from rates
left join {{ ref('staging.power_bands') }} on class = band
cross join {{ ref('staging.power_target') }}
order by low, class
