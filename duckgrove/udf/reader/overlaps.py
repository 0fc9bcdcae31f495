"""Exports that cover the same days, which would count those days twice."""

from collections.abc import Sequence

import duckdb

from duckgrove.errors import GroveError
from duckgrove.udf.quoting import identifier


def refuse_overlaps(
    connection: duckdb.DuckDBPyConnection, queries: Sequence[tuple[str, str]]
) -> None:
    """Raise if two (label, query) pairs have the same rows on at least half of their shared days.

    Two outlets may take the same amount on one day by chance; two exports agree on nearly all.
    With no date column, only a file that repeats another in full is found.
    """
    described = connection.execute(f"describe {queries[0][1]}").fetchall()
    dates = [name for name, own, *_ in described if own.startswith(("DATE", "TIMESTAMP"))]
    day = f"{identifier(dates[0])}::date" if dates else "null::date"
    cells = ", ".join(f"{identifier(name)}::varchar" for name, *_ in described)
    connection.execute("create table days (part integer, day date, digest hugeint)")
    for part, (_, query) in enumerate(queries):
        connection.execute(
            f"insert into days select {part}, {day}, sum(hash({cells})) from ({query}) group by 2"
        )
    found = connection.execute("""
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
    for earlier, later, since in found:
        raise GroveError(
            f"{queries[later][0]} repeats rows of {queries[earlier][0]}"
            f"{f', from {since}' if since else ''}, which would count twice. Remove them from one, "
            "or set the option `overlaps` to 'keep' if they are separate events."
        )
