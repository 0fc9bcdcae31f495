-- A file, or a folder of files, as typed rows under the file's own headers.
create or replace temp macro read_table(path, options := null) as table
from query(_grove_plan_read_table(path, options));
