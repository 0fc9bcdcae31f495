"""What a user's SQL reads without saying so through `ref()`.

DuckDB lists a query's tables only once they exist, and not those named in strings. So this goes by
the words in the text. It may see too much, which costs a rebuild, but not too little.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from duckgrove.pipelines.catalog import CatalogEntry, digest, list_macros, measure
from duckgrove.pipelines.ledger import Ledger

_COMMENT_OR_QUOTED = re.compile(r"""('[^']*'|"[^"]*")|--[^\n]*|/\*.*?\*/""", re.DOTALL)
_VOLATILE = re.compile(
    r"\b(read_\w+|rejected_rows|\w+_scan|glob|random|uuid\w*|gen_random_uuid|nextval)\s*\("
    r"|\b(now|today|age|ago|get_current_\w+|transaction_timestamp)\s*\("
    r"|\b(current_date|(current_|local|current_local)time(stamp)?)\b"
    r"""|\.(csv|tsv|txt|parquet|json|jsonl|ndjson|xlsx?|gz|zip|zst|duckdb)['"]"""
    r"|\bmeta\.\w"
)


@dataclass
class Reads:
    """The build's `tables` that some SQL names, and a version of each of the user's objects."""

    tables: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    is_volatile: bool = False


class ReadFinder:
    """Finds what SQL reads, through the user's views and macros too."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def find(self, sql: str, buildable: Iterable[str]) -> Reads:
        """Return what `sql` reads among the `buildable` tables and the user's own objects."""
        reads = Reads()
        tables = list(buildable)
        texts = [sql]
        while texts:
            text = _COMMENT_OR_QUOTED.sub(lambda found: found.group(1) or " ", texts.pop()).lower()
            reads.is_volatile |= bool(_VOLATILE.search(text))
            reads.tables += [t for t in tables if t not in reads.tables and _names(text, t)]
            for entry in self._own_objects:
                if entry.name not in reads.versions and _names(text, entry.name):
                    reads.versions[entry.name] = self._version(entry)
                    texts += [entry.definition] if entry.definition else []
        return reads

    def readers_of(self, table: str) -> list[str]:
        """Return the user's views and macros that name a table."""
        return [
            e.name
            for e in self._own_objects
            if e.definition and _names(e.definition.lower(), table)
        ]

    @cached_property
    def _own_objects(self) -> list[CatalogEntry]:
        ledger = self._ledger
        relations = [e for e in ledger.relations.values() if ledger.record(e.name) is None]
        return relations + list_macros(ledger.warehouse.connection)

    def _version(self, entry: CatalogEntry) -> str:
        if entry.definition is not None:
            return digest(entry.definition)
        return measure(self._ledger.warehouse.connection, entry.name)[1]


def _names(text: str, table: str) -> bool:
    """Whether text in lower case names a table."""
    schema, _, name = table.lower().replace('"', '""').partition(".")
    if name not in text:  # Far quicker than a pattern for each of a project's tables.
        return False
    prefix = "" if schema == "main" else rf'{re.escape(schema)}"?\s*\.\s*"?'
    return bool(re.search(rf"(?<!\w){prefix}{re.escape(name)}(?!\w)", text))
