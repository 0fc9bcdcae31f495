"""Checks: steps whose rows are faults. Those of a failed build are kept in a file of their own."""

from collections.abc import Sequence

from duckgrove.errors import GroveError, unknown
from duckgrove.pipelines.catalog import sql_name
from duckgrove.pipelines.graph import Node
from duckgrove.pipelines.outcome import CheckResult
from duckgrove.pipelines.steps import parse_header
from duckgrove.pipelines.warehouse import FAILED_CHECKS_FILE, Warehouse, attach

_SEVERITIES = ("warn", "fail")
_ROWS_SHOWN = 5


class ChecksFailed(GroveError):
    """Checks set to fail found rows. `tables` hold them, in the file of failed checks."""

    def __init__(self, message: str, tables: list[str]) -> None:
        super().__init__(message)
        self.tables = tables


def severity_of(node: Node) -> str:
    """A check that names no severity fails the build."""
    severity = (parse_header(node.sql).severity or "fail").lower()
    if severity not in _SEVERITIES:
        raise GroveError(f"{node.step.label}: {unknown('severity', severity, _SEVERITIES)}")
    return severity


def check_result(node: Node, failing_rows: int) -> CheckResult:
    message = parse_header(node.sql).message or f"{node.step.label} found rows."
    return CheckResult(node.step.table, severity_of(node), message, failing_rows)


def stop_on_failure(warehouse: Warehouse, results: Sequence[CheckResult]) -> None:
    """If a check has failed, keep every check's failing rows and raise."""
    found = [result for result in results if result.failing_rows]
    failed = [result for result in found if result.severity == "fail"]
    if not failed:
        return
    connection = warehouse.connection
    kept = warehouse.scratch / FAILED_CHECKS_FILE
    attach(connection, kept, "failed", read_only=False)
    connection.execute("create schema failed.checks")
    for result in found:
        name = sql_name(result.table)
        connection.execute(f"create table failed.{name} as from warehouse.{name}")
    connection.execute("detach failed")
    if warehouse.existed:
        warehouse.share_like_warehouse(kept)
    kept.replace(warehouse.path.with_name(FAILED_CHECKS_FILE))

    lines = []
    for result in failed:
        rows = connection.sql(f"from {sql_name(result.table)} order by all limit {_ROWS_SHOWN}")
        lines += [f"Check failed: {result.describe()}", str(rows).rstrip()]
    raise ChecksFailed("\n".join(lines), [result.table for result in failed])
