"""Each function's entry, joined to its macro's arguments and its options."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from pydantic_core import to_json

from duckgrove.udf.connection import families
from duckgrove.udf.models.algorithm import REGISTRY, find_algorithm
from duckgrove.udf.options import Options
from duckgrove.udf.recommenders.options import ALGORITHMS

_MACRO = re.compile(r"^create or replace temp macro ([a-z]\w*)\((.*?)\) as table", re.S | re.M)


@dataclass(frozen=True)
class Function:
    name: str
    arguments: str
    description: str
    example: str
    options: list[dict[str, str | None]]


def signatures() -> dict[str, str]:
    """Return each function's arguments with their defaults, which DuckDB's catalogue omits."""
    return {
        name: " ".join(arguments.split())
        for family in families()
        for name, arguments in _MACRO.findall(family.macros.read_text(encoding="utf-8"))
    }


def describe_functions() -> list[Function]:
    entries = tomllib.loads(Path(__file__).with_name("entries.toml").read_text(encoding="utf-8"))
    arguments = signatures()
    return [
        Function(
            name,
            arguments[name],
            entry["description"],
            entry["example"],
            _options(entry.get("options", "")),
        )
        for name, entry in entries.items()
    ]


def _options(sources: str) -> list[dict[str, str | None]]:
    """List each option once for all the algorithms that share its default and meaning."""
    takers: dict[tuple[str, str | None, str | None], dict[str, None]] = {}
    for algorithm, kind in _option_classes(sources):
        for name, field in kind.model_fields.items():
            value = field.get_default(call_default_factory=True)
            default = None if value is None else to_json(value).decode()
            takers.setdefault((name, default, field.description), {})[algorithm] = None
    return [
        {
            "name": name,
            "algorithms": ", ".join(which) or None,
            "default": default,
            "description": text,
        }
        for (name, default, text), which in takers.items()
    ]


def _option_classes(sources: str) -> Iterator[tuple[str, type[Options]]]:
    for source in sources.split():
        if source in REGISTRY:
            yield from ((name, find_algorithm(source, name).options) for name in REGISTRY[source])
        elif source == "recommender":
            yield from ALGORITHMS.items()
        else:
            module, name = source.split(":")
            yield "", getattr(import_module(f"duckgrove.udf.{module}"), name)
