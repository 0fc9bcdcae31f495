create or replace temp macro grove_functions() as table
select unnest(_grove_list_functions(1), recursive := true);
