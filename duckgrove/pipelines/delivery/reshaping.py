"""Changing a published table's columns under its readers, and under users' views."""

from collections.abc import Mapping, Sequence

from duckgrove.pipelines.delivery.postgres import Server
from duckgrove.udf.quoting import identifier, literal

_USERS_OF_COLUMNS = """
    from pg_depend
    join pg_attribute on attrelid = refobjid and attnum = refobjsubid
    join pg_rewrite as rule on classid = 'pg_rewrite'::regclass and rule.oid = objid
    where refobjid = {table}::regclass and attname in ({columns})"""

# A view with triggers or rules cannot be made again from its definition. It is left, and then
# PostgreSQL refuses the change and names it.
_VIEWS = """
with recursive users(oid, depth) as (
    select ev_class, 1 {users_of_columns}
    union
    select ev_class, depth + 1 from users
    join pg_depend on refobjid = users.oid and classid = 'pg_rewrite'::regclass
    join pg_rewrite as rule on rule.oid = objid and ev_class <> users.oid
)
select view.oid::regclass::text, concat_ws(';',
    format('create view %s %s as %s', view.oid::regclass,
        'with (' || array_to_string(reloptions, ',') || ')', pg_get_viewdef(view.oid)),
    format('alter view %s owner to %s', view.oid::regclass, relowner::regrole),
    format('comment on view %s is %L', view.oid::regclass, obj_description(view.oid, 'pg_class')),
    (select string_agg(format('comment on column %s.%I is %L',
        attrelid::regclass, attname, col_description(attrelid, attnum)), ';')
    from pg_attribute where attrelid = view.oid)
), (
    select string_agg(format('grant %s %s on %s to %s %s', privilege_type, columns, view.oid::regclass,
        coalesce(nullif(grantee, 0)::regrole::text, 'public'),
        case when is_grantable then 'with grant option' end), ';')
    from (
        select coalesce(relacl, acldefault('r', relowner)) as acl, '' as columns
        union all
        select attacl, format('(%I)', attname) from pg_attribute where attrelid = view.oid
    ) as lists, aclexplode(acl)
)
from (select oid, max(depth) as depth from users group by oid) as found
join pg_class as view using (oid)
where relkind = 'v' and not relhastriggers
    and (select count(*) from pg_rewrite where ev_class = view.oid) = 1
order by depth"""


def lock_between_readers(server: Server, tables: Sequence[str]) -> None:
    """Take the tables in short tries. One long wait would make every new reader queue behind it."""
    body = f"""begin
        for attempt in 1..50 loop
            begin
                lock table {", ".join(tables)};
                return;
            exception when lock_not_available then perform pg_sleep(0.2);
            end;
        end loop;
        raise 'The columns of % changed, and a reader stayed in the way. Try again when it is done.',
            {literal(", ".join(tables))};
    end"""
    server.run(
        "set local lock_timeout = '100ms'", f"do {literal(body)}", "set local lock_timeout = '5s'"
    )


def columns_in_use(server: Server, table: str, columns: Sequence[str]) -> dict[str, str]:
    """Return the names of the views that use each of these columns, where there are any."""
    query = f"""select attname::text, string_agg(distinct ev_class::regclass::text, ', ')
        {_users_of(table, columns)} group by attname"""
    return dict(server.rows(query))


def reshape(server: Server, table: str, old: Mapping[str, str], new: Mapping[str, str]) -> None:
    """Give an emptied table these columns and types. Views of a retyped column are made again."""
    retyped = [name for name in new if name in old and old[name] != new[name]]
    views = server.rows(_VIEWS.format(users_of_columns=_users_of(table, retyped)))
    changes = (
        [f"drop column {identifier(name)}" for name in old if name not in new]
        + [f"add column {identifier(name)} {new[name]}" for name in new if name not in old]
        + [f"alter column {identifier(name)} type {new[name]} using null" for name in retyped]
    )
    drops = (f"drop view {name}" for name, _, _ in reversed(views))
    server.run(*drops, f"alter table {table} {', '.join(changes)}")
    for name, definition, grants in views:
        server.run(definition)
        # Default privileges may have opened the new view to roles that the old one kept out.
        holders = server.rows(
            f"""select distinct coalesce(nullif(grantee, 0)::regrole::text, 'public')
            from pg_class, aclexplode(relacl) where oid = {literal(name)}::regclass"""
        )
        server.run(*(f"revoke all on {name} from {holder}" for (holder,) in holders), grants or "")


def _users_of(table: str, columns: Sequence[str]) -> str:
    listed = ", ".join(map(literal, columns)) or "null"
    return _USERS_OF_COLUMNS.format(table=literal(table), columns=listed)
