"""Exports that cover the same days, which would count those days twice."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import duckdb

from duckgrove.errors import GroveError
from duckgrove.udf.quoting import identifier
from duckgrove.udf.reader.traits import file_position

# With more steps against the flow of time, a table is in no order of time.
_MAX_SEAMS = 10_000


class Selection(NamedTuple):
    """SQL for each column's value over a relation, which reads these files or sheets in order."""

    labels: list[str]
    values: Sequence[str]
    relation: str


def refuse_overlaps(connection: duckdb.DuckDBPyConnection, selections: Sequence[Selection]) -> None:
    """Raise if one file or sheet repeats a stretch of another's rows."""
    _, values, relation = selections[0]
    types = connection.sql(f"select {', '.join(values)} from {relation}").types
    dates = [n for n, own in enumerate(types) if str(own).startswith(("DATE", "TIMESTAMP"))]
    labels: list[str] = []
    scans: dict[range, str] = {}
    for own, values, relation in selections:
        cells = ", ".join(f"({value})::varchar" for value in values)
        scans[range(len(labels), len(labels) + len(own))] = f"""(
            select ({len(labels)} + {file_position(len(own))})::integer as part,
                ({values[dates[0]] if dates else "null"})::timestamp as moment,
                hash({cells}) as digest
            from {relation}
        )"""
        labels += own
    for parts, rows in scans.items():
        connection.execute(f"""
            {"insert into days" if parts.start else "create table days as"}
            select part, moment::date as day, sum(digest) as digest,
                min(moment) as starts, max(moment) as ends
            from {rows} group by all
        """)
    for earlier, later, since in _same_days(connection) or _same_ends(connection, scans):
        raise GroveError(
            f"{labels[later]} repeats rows of {labels[earlier]}"
            f"{f', from {since}' if since else ''}, which would count twice. Remove them from one, "
            "or set the option `overlap` to 'keep' if they are separate events."
        )


def refuse_pasted_overlap(connection: duckdb.DuckDBPyConnection, table: str, label: str) -> None:
    """Raise if a table in order of time steps back, and has the same rows for that time again."""
    types = {name: own for name, own, *_ in connection.execute(f"describe {table}").fetchall()}
    first = {own.split()[0]: identifier(name) for name, own in reversed(types.items())}
    if "TIMESTAMP" in first:
        moment = f"{first['TIMESTAMP']}::timestamp"
    elif "DATE" in first and "TIME" in first:
        moment = f"{first['DATE']} + {first['TIME']}"
    else:
        return
    steps = f"""(
        select *, sign(epoch_us(moment) - lag(epoch_us(moment)) over ()) as step from (
            select {moment} as moment, hash({", ".join(map(identifier, types))}) as digest
            from {table} where {moment} is not null
        )
    )"""
    counts = f"select count(*) filter (step > 0), count(*) filter (step < 0) from {steps}"
    [(forward, back)] = connection.execute(counts).fetchall()
    if not 0 < min(forward, back) <= _MAX_SEAMS:
        return
    # Each seam starts a run. Rows at the very ends of the shared time may be cut off in one run.
    for since, till in connection.execute(f"""
        with runs as not materialized (
            select *, sum(if(step = {-1 if forward >= back else 1}, 1, 0))
                over (rows unbounded preceding)::integer as run
            from {steps}
        ), spans as (
            select run, min(moment) as since, max(moment) as till from runs group by run
        ), shared as (
            select b.run as seam, unnest([a.run, b.run]) as run,
                greatest(a.since, b.since) as starts, least(a.till, b.till) as ends
            from spans as a join spans as b on b.run = a.run + 1 where starts < ends
        ), sides as (
            select seam, run, starts, ends, sum(digest) as whole,
                sum(digest) filter (moment not in (starts, ends)) as middle,
                bool_or(epoch(moment) % 900 <> 0) as is_timed
            from runs join shared using (run) where moment between starts and ends group by all
        )
        select a.starts, a.ends from sides as a join sides as b on a.seam = b.seam and a.run < b.run
        where a.is_timed and (a.whole = b.whole or a.middle = b.middle)
        order by all limit 1
    """).fetchall():
        raise GroveError(
            f"{label} has the rows from {since} to {till} twice, as when overlapping exports are "
            "pasted together. Remove one copy, or set the option `overlap` to 'keep' if they are "
            "separate events."
        )


def _same_days(connection: duckdb.DuckDBPyConnection) -> list[tuple[Any, ...]]:
    """Find two files that have the same rows on at least half of their shared days.

    Two outlets may take the same amount on one day by chance; two exports agree on nearly all.
    With no date column, only a file that repeats another in full is found.
    """
    return connection.execute("""
        with repeats as (
            select a.part as earlier, b.part as later, min(a.day) as since, count(*) as alike
            from days as a join days as b on a.digest = b.digest and a.part < b.part
            group by all
        )
        select earlier, later, since from repeats
        where 2 * alike >= (
            select count(*) from days as a join days as b using (day)
            where a.part = earlier and b.part = later
        )
        order by all limit 1
    """).fetchall()


def _same_ends(
    connection: duckdb.DuckDBPyConnection, scans: dict[range, str]
) -> list[tuple[Any, ...]]:
    """Find two files that share the first and the last row of the time that both cover.

    Exports cut in mid-day do. Round quarter hours label periods, which two meters may well share.
    """
    connection.execute("""
        create table overlapping as
        with spans as (select part, min(starts) as since, max(ends) as till from days group by part)
        select a.part as earlier, b.part as later,
            greatest(a.since, b.since) as starts, least(a.till, b.till) as ends
        from spans as a join spans as b on a.part < b.part
        where starts < ends and (epoch(starts) % 900 <> 0 or epoch(ends) % 900 <> 0);
        create table edges (part integer, moment timestamp, digest ubigint)
    """)
    pairs = connection.execute("select distinct unnest([earlier, later]) from overlapping")
    involved = {part for (part,) in pairs.fetchall()}
    for parts, rows in scans.items():
        if involved.intersection(parts):
            connection.execute(f"""
                insert into edges from {rows}
                where moment in (select unnest([starts, ends]) from overlapping)
            """)
    return connection.execute("""
        select earlier, later, starts
        from overlapping
        join edges as a on a.part = earlier
        join edges as b on b.part = later and b.digest = a.digest
        where a.moment in (starts, ends)
        group by all having count(distinct a.moment) = 2
        order by all limit 1
    """).fetchall()
