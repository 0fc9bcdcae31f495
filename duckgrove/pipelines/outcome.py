"""What a build did, or for `status`, what it would do."""

from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path


@dataclass(frozen=True)
class CheckResult:
    """A check, with the number of failing rows that `table` holds."""

    table: str
    severity: str
    message: str
    failing_rows: int

    def describe(self) -> str:
        return f"{self.message} ({counted(self.failing_rows, 'row')} in {self.table})"


@dataclass
class Outcome:
    """`built` and `skipped` give the reason for each table or application that they name."""

    warehouse: Path
    is_generated: bool = False
    last_built: datetime | None = None
    seconds: float = 0.0
    built: dict[str, str] = field(default_factory=dict)
    unchanged: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    removed: list[str] = field(default_factory=list)
    rows: dict[str, int] = field(default_factory=dict)
    checks: list[CheckResult] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    private: dict[str, list[str]] = field(default_factory=dict)
    as_of: dict[str, date] = field(default_factory=dict)
    next_steps: list[str] = field(default_factory=list)


def counted(count: int, noun: str) -> str:
    """Word a count: '1 row', '1,200 rows'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
