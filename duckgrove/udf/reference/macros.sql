create or replace temp macro grove_functions() as table
from query(_grove_plan_functions());
