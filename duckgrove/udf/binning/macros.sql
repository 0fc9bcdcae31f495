create or replace temp macro discretize(
    data, value, bins := 5, method := 'quantile', group_by := null
) as table
from query(_grove_plan_discretize(data, value, bins, method, group_by));
