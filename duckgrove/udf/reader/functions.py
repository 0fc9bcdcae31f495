"""SQL's `read_table`."""

from pathlib import Path

from duckgrove.udf.family import Family, Udf


def plan_read_table(path: object, options: object) -> str:
    """Return the query that gives a file's typed rows."""
    from duckgrove.udf.reader.snapshots import snapshot_query

    return snapshot_query(path, options)


FAMILY = Family([Udf(plan_read_table, planner=True)], Path(__file__).with_name("macros.sql"))
