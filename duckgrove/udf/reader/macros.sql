-- A file, or a folder of files, as typed rows under the file's own headers.
create or replace temp macro read_table(path, options := null) as table
from query(_grove_plan_read_table(path, options));

-- The lines that read_table sets aside, such as titles and totals, each with the reason.
create or replace temp macro rejected_rows(path, options := null) as table
from query(_grove_plan_rejected_rows(path, options));
