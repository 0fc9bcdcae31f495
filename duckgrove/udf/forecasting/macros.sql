create or replace temp macro forecast(
    data, day, value, horizon := 14, known := null, group_by := null, options := null
) as table
from query(_grove_plan_forecast(data, day, value, horizon, known, group_by, options));

create or replace temp macro backtest(
    data, day, value, horizon := 14, origins := null, known := null, group_by := null,
    options := null
) as table
from query(_grove_plan_backtest(data, day, value, horizon, origins, known, group_by, options));
