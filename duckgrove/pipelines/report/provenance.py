"""The build: how fresh it is, what it left out and what it warned of."""

from datetime import UTC
from typing import Any

from duckgrove.pipelines.report.section import Tables

_FILES_LISTED = 40


def gather(tables: Tables) -> dict[str, Any]:
    """Read the record of the tables as they now stand, whichever build made each."""
    last = tables.rows("from meta.builds order by build_id desc", limit=1)[0]
    checks = tables.rows("""
        select distinct on (table_name) table_name, message, failing_rows
        from meta.checks as checks
        semi join meta.tables using (table_name)
        order by table_name, checks.build_id desc
    """)
    return {
        "last": last,
        "finished_at": last.finished_at.replace(tzinfo=UTC).astimezone(),
        "applications": tables.rows("""
            select application, arg_max(as_of, build_id) as as_of
            from meta.applications
            group by application
            order by application
        """),
        "checks": len(checks),
        "warnings": [check for check in checks if check.failing_rows],
        "sources": tables.rows(
            """
            select table_name, count(*) as files, any_value(made.row_count) as row_count,
                coalesce(any_value(json_array_length(made.state, '$.details.warnings')), 0) as notes
            from meta.tables as made
            inner join meta.source_files using (table_name, build_id)
            group by table_name
            order by notes desc, table_name
            """,
            limit=_FILES_LISTED,
        ),
        "rejected_lines": tables.rows(
            "select 1 from meta.rejected_rows semi join meta.tables using (table_name, build_id)",
            limit=0,
        ).total,
        # A line's text, and a reason that quotes it, may hold a card number or an address.
        "rejected": tables.rows(
            """
            select parse_filename(path) as file, count(*) as row_count,
                array_to_string(min(line, 8), ', ') || if(count(*) > 8, ', …', '') as lines
            from meta.rejected_rows
            semi join meta.tables using (table_name, build_id)
            group by path
            order by row_count desc, path
            """,
            limit=_FILES_LISTED,
        ),
    }
