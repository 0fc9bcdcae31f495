-- Six models on the largest outlets (comparison_outlets), under two protocols. Choose by 'ours':
-- the paper's uses figures that nobody has when ordering.
-- Grain: one row per protocol and model, where the history is long enough to test them.
--
-- protocol: 'ours' forecasts ahead from past origins; 'paper' explains days afterwards.
-- model: A value of the `method` setting.
-- wape: Summed absolute error over summed revenue. Lower is better.
-- rmse: The root of the mean squared error, in money.
-- mae: The mean absolute error, in money.
-- r2: The share of the variance around each outlet's mean that is explained.
-- coverage: The share of days inside the interval; NULL under the paper's protocol.
-- outlets: How many outlets were tested.
-- test_days: How many days were tested, over all of them.
-- is_published: True for the method behind revenue_forecast.
-- description: What the model was told, and how it was tested.
with answers as (
    select 'ours' as protocol, model, outlet, actual::double as actual, forecast::double as forecast,
        actual between lower and upper as is_covered
    from {{ ref('staging.revenue_trials') }}
    union all
    select 'paper', model, outlet, actual, forecast, null
    from {{ ref('staging.revenue_paper_trials') }}
    where forecast is not null
),

errors as (
    select
        *,
        forecast - actual as error,
        actual - avg(actual) over (partition by protocol, model, outlet) as departure,
    from answers
)

-- Rounded, because sums of floats vary in their last digits from run to run.
select
    protocol,
    model,
    round(sum(abs(error)) / nullif(sum(abs(actual)), 0), 4) as wape,
    round(sqrt(avg(error * error)), 2) as rmse,
    round(avg(abs(error)), 2) as mae,
    round(1 - sum(error * error) / nullif(round(sum(departure * departure), 6), 0), 4) as r2,
    round(avg(is_covered::integer), 4) as coverage,
    count(distinct outlet) as outlets,
    count(*) as test_days,
    protocol = 'ours' and model = {{ settings.method }} as is_published,
    case
        when protocol = 'ours' then 'In time order, from what was known at each origin'
        when model = 'blend' then 'Told the day''s own visits and stock; tested on the last fifth'
        when model = 'same_weekday' then 'The week before; tested on a shuffled fifth'
        else 'Told the day''s own visits and stock; tested on a shuffled fifth'
    end as description,
from errors
group by protocol, model
order by protocol, wape, model
