create or replace temp macro match_portions(
    foods, targets, dishes := 3, plans := 5, group_by := null, options := null
) as table
from query(_grove_plan_portions('portions', foods, targets, dishes, plans, group_by, options));

create or replace temp macro portion_convergence(
    foods, targets, dishes := 3, group_by := null, options := null
) as table
from query(_grove_plan_portions('convergence', foods, targets, dishes, 1, group_by, options));

create or replace temp macro choose_dishes(
    foods, targets, per_meal := 8, days := 5, group_by := null, options := null
) as table
from query(_grove_plan_week('pool', foods, targets, per_meal, days, group_by, options));

create or replace temp macro plan_menu(
    foods, targets, days := 5, group_by := null, options := null
) as table
from query(_grove_plan_week('menu', foods, targets, 1, days, group_by, options));
