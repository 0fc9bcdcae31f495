"""What a section reads, and what it hands to the page."""

import json
import re
from dataclasses import dataclass
from datetime import date
from types import SimpleNamespace
from typing import Any, Literal

from duckdb import DuckDBPyConnection

Row = SimpleNamespace
Trust = Literal["good", "care", "untested"]
_TABLE_NAME = re.compile(r"\b(?:results|marts|models|sources|staging|meta)\.\w+")


@dataclass(frozen=True)
class Section:
    """One application. `answer` is out of date after `expires_on`; its template reads `data`."""

    name: str
    title: str
    answer: list[str]
    trust: Trust
    evidence: list[str]
    expires_on: date | None
    data: dict[str, Any]


class Rows(list[Row]):
    """The first rows of a query, and how many it has in all."""

    total = 0


class Tables:
    """The warehouse, where any table may be absent: a build can be partial, or skip a step."""

    def __init__(self, connection: DuckDBPyConnection) -> None:
        self._connection = connection
        names = connection.execute(
            "select table_schema || '.' || table_name from information_schema.tables"
        )
        self._names = {name for (name,) in names.fetchall()}

    def rows(self, sql: str, *values: object, limit: int | None = None) -> Rows:
        """Run a query. It has no rows if a table that it names is absent."""
        rows = Rows()
        if self._names.issuperset(_TABLE_NAME.findall(sql)):
            result = self._connection.sql(sql, params=values).to_arrow_table()
            rows.extend(Row(**row) for row in result.slice(0, limit).to_pylist())
            rows.total = result.num_rows
        return rows

    def row(self, sql: str, *values: object) -> Row | None:
        return next(iter(self.rows(sql, *values, limit=1)), None)

    def groups(self, key: str, sql: str, *values: object) -> dict[Any, list[Row]]:
        """Return a query's rows by one column, in the query's order."""
        groups: dict[Any, list[Row]] = {}
        for row in self.rows(sql, *values):
            groups.setdefault(getattr(row, key), []).append(row)
        return groups

    def settings(self, application: str) -> Row:
        """Return the settings of the application's last build, with the `as_of` that it used."""
        last = self.rows(
            "from meta.applications where application = ? order by build_id desc", application
        )[0]
        return Row(**json.loads(last.settings) | {"as_of": last.as_of})
