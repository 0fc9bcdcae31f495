"""Jinja for SQL: every value is written as a constant, so that users' text stays text."""

import enum
import traceback
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from types import CodeType

import jinja2
from markupsafe import Markup
from pydantic import BaseModel

from duckgrove import __version__
from duckgrove.errors import GroveError
from duckgrove.pipelines.steps import MACROS_FILE, PACKAGED_LABEL, PACKAGED_SQL
from duckgrove.pipelines.text_files import read_text
from duckgrove.udf.quoting import identifier, literal

# Text that is SQL already. Jinja gives macros' output this type when it autoescapes.
Sql = Markup
_KEPT_CODE = Path(__file__).with_name("__pycache__")


class Skip(Exception):
    """Raised while rendering, to leave a step out. Its message is the reason."""


class InputError(GroveError):
    """A fault in something that a template asked for, rather than in the template."""


class Templates:
    """Renders SQL with an application's macros and the project's in scope."""

    def __init__(self, user_sql: Path) -> None:
        self._roots = {PACKAGED_LABEL: PACKAGED_SQL, "sql": user_sql}
        self._compiled: dict[str, CodeType] = {}
        self._environment = jinja2.Environment(
            autoescape=True,
            finalize=_write,
            undefined=jinja2.StrictUndefined,
            keep_trailing_newline=True,
            loader=jinja2.FunctionLoader(self._load),
        )
        self._environment.filters.update(
            identifier=lambda name: Sql(identifier(str(name))),
            string_literal=lambda text: Sql(literal(str(text))),
            join=_join,
        )
        # Compiling the packaged steps would take half of an idle build.
        self._kept_code = jinja2.FileSystemBytecodeCache(
            str(_KEPT_CODE), f"%s-{__version__}-{jinja2.__version__}.jinja"
        )
        self._builtins = dict(self._environment.globals)

    def render(
        self, text: str, label: str, application: str | None, names: Mapping[str, object]
    ) -> str:
        """Render `text`. An error names the file, by its `label`, and the line."""
        scope = self._environment.globals
        scope.clear()
        scope.update(self._builtins, **names)
        # An imported file is run once and kept, but its values differ from step to step.
        self._environment.cache.clear()  # type: ignore[union-attr]
        try:
            # A file's macros see those before it, and replace any of the same name.
            for folder in filter(None, (".", application)):
                for prefix, root in self._roots.items():
                    path = root / folder / MACROS_FILE
                    if path.exists():
                        name = Path(prefix, folder, MACROS_FILE).as_posix()
                        module = self._template(read_text(path, name), name).make_module()
                        scope.update({k: v for k, v in vars(module).items() if k[0] != "_"})
            return self._template(text, label).render()
        except (Skip, InputError):
            raise
        except jinja2.TemplateSyntaxError as error:
            raise GroveError(f"{error.filename}, line {error.lineno}: {error.message}") from None
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            places = [
                f"{f.filename}, line {f.lineno}" for f in frames if f.filename in self._compiled
            ]
            raise GroveError(f"{places[-1] if places else label}: {error}") from None

    def _template(self, text: str, label: str) -> jinja2.Template:
        if label not in self._compiled:
            self._compiled[label] = self._compile(text, label)
        environment = self._environment
        return jinja2.Template.from_code(environment, self._compiled[label], environment.globals)

    def _compile(self, text: str, label: str) -> CodeType:
        if not label.startswith(PACKAGED_LABEL):  # The user's SQL stays in the project.
            return self._environment.compile(text, label, label)
        bucket = self._kept_code.get_bucket(self._environment, label, label, text)
        if bucket.code is None:
            bucket.code = self._environment.compile(text, label, label)
            with suppress(OSError):  # As with Python's own bytecode, in a read-only installation.
                _KEPT_CODE.mkdir(exist_ok=True)
                self._kept_code.set_bucket(bucket)
        return bucket.code

    def _load(self, name: str) -> tuple[str, str, Callable[[], bool]] | None:
        for prefix, root in reversed(self._roots.items()):
            if (root / name).is_file():
                return read_text(root / name, name), f"{prefix}/{name}", lambda: True
        return None


# Taking the context keeps Jinja from folding constants, which it would escape as HTML.
@jinja2.pass_context
def _write(_context: object, value: object) -> Sql:
    if isinstance(value, Sql | jinja2.Undefined):
        return Sql(str(value))
    return Sql(literal(_plain(value)))


def _plain(value: object) -> object:
    match value:
        case BaseModel():
            return _plain(value.model_dump())
        case enum.Enum():
            return value.value
        case jinja2.Undefined():
            return str(value)
        case str():
            return str(value)
        case Mapping():
            return {key: _plain(item) for key, item in value.items()}
        case set() | frozenset():
            return sorted(value)
        case Iterable():
            return [_plain(item) for item in value]
    return value


def _join(items: Iterable[object], separator: str = "") -> str:
    parts = list(items)
    if parts and not any(isinstance(part, Sql) for part in parts):
        return str(separator).join(map(str, parts))
    return Sql(str(separator).join(_write(None, part) for part in parts))
