"""SQL's `read_table` and `rejected_rows`."""

from pathlib import Path

from duckgrove.udf.family import Family, Udf


def plan_read_table(path: object, options: object) -> str:
    """Return the query that gives a file's typed rows."""
    from duckgrove.udf.reader.snapshots import snapshot

    return snapshot(path, options).rows


def plan_rejected_rows(path: object, options: object) -> str:
    """Return the query that gives the rows that `read_table` sets aside."""
    from duckgrove.udf.reader.snapshots import snapshot

    return snapshot(path, options).rejected


FAMILY = Family(
    [Udf(plan_read_table, planner=True), Udf(plan_rejected_rows, planner=True)],
    Path(__file__).with_name("macros.sql"),
)
