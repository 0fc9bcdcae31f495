"""Step files: where they are, and what their headers say."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from duckgrove.errors import GroveError
from duckgrove.pipelines.project import Project

LAYERS = ("staging", "marts", "models", "results", "history", "checks")
MACROS_FILE = "macros.sql"
PACKAGED_SQL = Path(__file__).parent.parent / "sql"
PACKAGED_LABEL = "duckgrove/sql"


@dataclass(frozen=True)
class Step:
    """A SQL file that builds `table`. `label` is its path as messages show it."""

    table: str
    application: str | None
    path: Path
    label: str
    is_packaged: bool

    @property
    def layer(self) -> str:
        return self.table.partition(".")[0]


@dataclass(frozen=True)
class Header:
    """The comment lines at the top of a step. `message` is the first of them."""

    message: str
    comment: str
    columns: dict[str, str]
    severity: str | None


def find_steps(project: Project) -> dict[str, Step]:
    """Return the packaged steps and the user's by table. The user's replace packaged ones."""
    steps: dict[str, Step] = {}
    for root, is_packaged in ((PACKAGED_SQL, True), (project.folder / "sql", False)):
        for path in sorted(root.rglob("*.[sS][qQ][lL]")):
            parts = path.relative_to(root).parts
            owner = parts[0] if parts[0] in project.applications else None
            rest = parts[1:] if owner else parts
            is_hidden = any(part.startswith(".") for part in parts)
            if is_hidden or rest == (MACROS_FILE,) or (is_packaged and owner is None):
                continue
            label = "/".join((PACKAGED_LABEL if is_packaged else "sql", *parts))
            if len(rest) < 2 or rest[0] not in LAYERS:
                raise GroveError(
                    f"{label} is in no layer. Move it to sql/<layer>/{path.name}, where <layer> "
                    f"is one of {', '.join(LAYERS)}."
                )
            table = f"{rest[0]}.{path.stem.lower()}"
            if other := steps.get(table):
                if other.is_packaged == is_packaged or owner not in (None, other.application):
                    raise GroveError(f"{other.label} and {label} both build {table}. Rename one.")
                owner = other.application
            steps[table] = Step(table, owner, path, label, is_packaged)
    return dict(sorted(steps.items(), key=lambda item: LAYERS.index(item[1].layer)))


def parse_header(sql: str, columns: Collection[str] = ()) -> Header:
    """Read a step's header. After its first line, `name: text` describes a column."""
    prose: list[str] = []
    described: dict[str, list[str]] = {}
    current = prose
    for line in filter(None, map(str.strip, sql.splitlines())):
        if not line.startswith("--"):
            break
        text = line[2:].strip()
        named = re.fullmatch(r'(?:"(.+?)"|([^:]+?)):\s*(.*)', text)
        name = (named[1] or named[2]) if named else ""
        is_column = name in columns or bool(re.fullmatch("[a-z_][a-z0-9_]*", name))
        if line.startswith("--  ") and current is not prose:
            current.append(text)
        elif named and name.lower() == "severity" and "severity" not in described:
            described["severity"] = [named[3]]
        elif named and is_column and prose:
            current = described[name] = [named[3]]
        elif text:
            current = prose
            prose.append(text)
    comments = {name: " ".join(lines) for name, lines in described.items()}
    return Header(prose[0] if prose else "", " ".join(prose), comments, comments.get("severity"))
