"""The project folder: its settings, and the files in raw/."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, create_model, model_validator

from duckgrove.errors import GroveError, unknown
from duckgrove.pipelines.application import ApplicationSettings
from duckgrove.pipelines.applications import all_applications
from duckgrove.pipelines.headers import USUAL_HEADERS
from duckgrove.pipelines.names import same_names
from duckgrove.pipelines.problems import Problems
from duckgrove.pipelines.settings import BuildSettings
from duckgrove.pipelines.text_files import read_text
from duckgrove.udf.reader import is_data_file, table_name
from duckgrove.udf.reader.options import ReadOptions

SETTINGS_FILE = "duckgrove.toml"
GENERAL_TABLES = ("build", "files", "headers", "sources")
_Model = TypeVar("_Model", bound=BaseModel)


class SourceMapping(BaseModel):
    """Where a source's rows come from: a file with renames, or a query over `raw.*`."""

    model_config = ConfigDict(extra="forbid")

    file: str | None = None
    query: str | None = None
    columns: dict[str, str] = {}

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if self.file is not None and self.query is not None:
            raise ValueError("give either file or query, not both")
        return self


@dataclass(frozen=True)
class RawInput:
    """A file, or a folder of files, that loads as `raw.<name>`."""

    name: str
    path: Path
    files: tuple[Path, ...]


class Project:
    """A project folder, read and checked. Faulty settings are left out, and noted in `problems`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.problems = Problems()
        self.applications = all_applications()
        self.application_of = {
            source.name: application
            for application in self.applications.values()
            for source in application.sources
        }
        self.raw: dict[str, RawInput] = {}
        self.ignored: list[Path] = []
        self._scan_raw()
        self._read_settings()

    @property
    def has_inputs(self) -> bool:
        """Whether the user has supplied files, or said where they are."""
        return bool(self.raw or self.mappings)

    def find_raw(self, name: str) -> RawInput | None:
        """Return the input with this name, in any case or spacing, with or without extensions."""
        spellings = same_names(name, self.raw) or same_names(table_name(Path(name)), self.raw)
        if len(spellings) > 1:
            raise self._clash(*(self.raw[spelling].path for spelling in spellings[:2]))
        return self.raw[spellings[0]] if spellings else None

    def id_headers(self, raw: RawInput) -> list[str]:
        """Return the headers from which sources take ids in this input."""
        return [header for found, header in self._id_headers if found is raw]

    @cached_property
    def _id_headers(self) -> list[tuple[RawInput, str]]:
        return [
            (raw, header)
            for application in self.applications.values()
            for source in application.sources
            if (mapping := self.mappings.get(source.name, SourceMapping())).query is None
            and (raw := self.find_raw(mapping.file or source.name))
            for column in source.columns
            if column.kind == "id"
            for header in (
                [mapping.columns[column.name]]
                if column.name in mapping.columns
                else [column.name, *self.headers.get(column.name, ())]
            )
        ]

    def read_options(self, file: str) -> ReadOptions:
        """Return the options for an input; for any other name, those that all files share."""
        return self._own_options.get(file, self._shared_options)

    @property
    def misplaced(self) -> list[Path]:
        """The files named after a source that lie beside raw/ and not in it."""
        return [
            path
            for path in _visible(self.folder)
            if path.is_file() and is_data_file(path)
            if same_names(table_name(path), self.application_of)
        ]

    def relative(self, path: Path) -> str:
        """Return a path as the user knows it."""
        inside = path.is_relative_to(self.folder)
        return path.relative_to(self.folder).as_posix() if inside else path.name

    def _scan_raw(self) -> None:
        taken: dict[str, Path] = {}
        for path in _visible(self.folder / "raw"):
            found = list(_files_under(path))
            files = tuple(filter(is_data_file, found))
            self.ignored += filterfalse(is_data_file, found)
            if files:
                name = path.name if path.is_dir() else table_name(path)
                if taken.setdefault(name.lower(), path) != path:
                    raise self._clash(taken[name.lower()], path)
                self.raw[name] = RawInput(name, path, files)

    def _clash(self, first: Path, second: Path) -> GroveError:
        return GroveError(
            f"{self.relative(first)} and {self.relative(second)} name the same table. "
            "Remove one, or put both in one folder to load them together."
        )

    def _read_settings(self) -> None:
        path = self.folder / SETTINGS_FILE
        try:
            document = tomllib.loads(read_text(path, SETTINGS_FILE)) if path.exists() else {}
        except tomllib.TOMLDecodeError as error:
            raise GroveError(f"{SETTINGS_FILE}: {error}") from None
        document = self._tables("", document, "table", [*self.applications, *GENERAL_TABLES])
        self.settings: dict[str, ApplicationSettings] = {}
        for name, application in self.applications.items():
            self.settings[name] = application.settings()
            with self.problems.gather():
                self.settings[name] = _validate(application.settings, name, document.get(name, {}))
        self.build = BuildSettings()
        with self.problems.gather():
            self.build = _validate(BuildSettings, "build", document.get("build", {}))
        self.mappings: dict[str, SourceMapping] = {}
        sources = self._tables(
            "sources.", document.get("sources", {}), "source", self.application_of
        )
        for name, table in sources.items():
            with self.problems.gather():
                self.mappings[name] = _validate(SourceMapping, f"sources.{name}", table)
        self._read_file_options(document.get("files", {}))
        self.headers = dict(USUAL_HEADERS)
        with self.problems.gather():
            self.headers |= _validate(
                self._headers_model(), "headers", document.get("headers", {})
            ).model_dump(exclude_unset=True)

    def _read_file_options(self, files: dict[str, Any]) -> None:
        """An option directly under [files] holds for every file that does not set its own."""
        shared = {name: value for name, value in files.items() if not isinstance(value, dict)}
        self._shared_options = ReadOptions()
        self._own_options: dict[str, ReadOptions] = {}
        with self.problems.gather():
            self._shared_options = _validate(ReadOptions, "files", shared)
        sound = self._shared_options.model_dump(exclude_unset=True)
        for name in (name for name in files if name not in shared):
            with self.problems.gather():
                options = _validate(ReadOptions, f"files.{name}", sound | files[name])
                self._own_options[self.require_raw(name, f"[files.{name}]").name] = options

    def _headers_model(self) -> type[BaseModel]:
        fields: dict[str, Any] = {
            column.name: (list[str], [])
            for application in self.applications.values()
            for source in application.sources
            for column in source.columns
        }
        return create_model("Headers", __config__=ConfigDict(extra="forbid"), **fields)

    def _tables(
        self, prefix: str, tables: dict[str, Any], kind: str, known: Iterable[str]
    ) -> dict[str, Any]:
        """Return those of the entries that are tables with a known name, and note the others."""
        valid = {}
        for name, table in tables.items():
            if not isinstance(table, dict):
                example = f"[{prefix}{next(iter(known), 'name')}]"
                example = "[build]" if name in BuildSettings.model_fields else example
                self.problems.add(
                    f"{SETTINGS_FILE}: '{prefix}{name}' must go under a heading, such as {example}."
                )
            elif name not in known:
                self.problems.add(f"{SETTINGS_FILE}: {unknown(kind, name, known)}")
            else:
                valid[name] = table
        return valid

    def require_raw(self, name: str, setting: str) -> RawInput:
        """Return the input that a setting names, or say that raw/ does not hold it."""
        found = self.find_raw(name)
        if found is None:
            reason = unknown("file", name, self.raw) if self.raw else f"'{name}' is not in raw/."
            raise GroveError(f"{SETTINGS_FILE}, {setting}: {reason}")
        return found


def _visible(folder: Path) -> list[Path]:
    # Excel keeps a `~$` file beside each workbook that is open.
    entries = folder.iterdir() if folder.is_dir() else ()
    return sorted(path for path in entries if not path.name.startswith((".", "~$")))


def _files_under(path: Path) -> Iterable[Path]:
    if path.is_dir():
        for entry in _visible(path):
            yield from _files_under(entry)
    else:
        yield path


def _validate(model: type[_Model], heading: str, table: object) -> _Model:
    problems = Problems()
    try:
        valid = model.model_validate(table)
    except ValidationError as error:
        for fault in error.errors():
            setting = ".".join(map(str, fault["loc"]))
            reason = fault["msg"].removeprefix("Value error, ").rstrip(".")
            if fault["type"].startswith("date_"):
                reason = "Write a date, such as 2026-06-30"
            if fault["type"] == "extra_forbidden" and len(fault["loc"]) == 1:
                reason = str(unknown("setting", setting, model.model_fields))
            else:
                reason = f"{setting} = {fault['input']!r}: {reason}." if setting else f"{reason}."
            problems.add(f"{SETTINGS_FILE}, [{heading}]: {reason}")
    problems.raise_any()
    return valid
