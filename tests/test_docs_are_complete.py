"""Every function, argument, option, command, flag and setting is in the manual.

Each is found from the code. It counts only as code, on a page with the rest of what it belongs to.
"""

import pkgutil
import re
from importlib import import_module
from pathlib import Path

import click
import pytest
from markdown_it import MarkdownIt
from pydantic import BaseModel

import duckgrove
from duckgrove.cli import main
from duckgrove.pipelines.applications import all_applications
from duckgrove.pipelines.project import GENERAL_TABLES
from duckgrove.udf.models.algorithm import REGISTRY
from duckgrove.udf.options import Options
from duckgrove.udf.recommenders.options import ALGORITHMS

DOCS = Path(__file__).parent.parent / "docs"


def names_in(markdown):
    """Return the words of a page's code, inline or in blocks."""
    tokens = MarkdownIt().parse(markdown)
    tokens += [child for token in tokens for child in token.children or ()]
    code = " ".join(token.content for token in tokens if token.type in ("fence", "code_inline"))
    return set(re.findall(r"(?<![\w-])--?[a-z][\w-]*|\w+", code))


@pytest.fixture(scope="module")
def manual():
    # The reference is written from the code, so it would name anything.
    pages = (page for page in DOCS.rglob("*.md") if page.name != "reference.md")
    return [page.read_text(encoding="utf-8") for page in pages]


def undocumented(topics, pages):
    """Return, for each topic, what the page with most of its names lacks."""
    known = [names_in(page) for page in pages]
    gaps = {topic: min((set(names) - page for page in known), key=len) for topic, names in topics}
    return {topic: names for topic, names in gaps.items() if names}


def functions(db):
    macros = db.sql("""select function_name, parameters from duckdb_functions()
        where database_name = 'temp' and not starts_with(function_name, '_')""")
    yield from ((name, [name, *arguments]) for name, arguments in macros.fetchall())
    yield from ((name, [name]) for names in (*REGISTRY.values(), ALGORITHMS) for name in names)
    yield from ((name, [name]) for name in duckgrove.__all__)


def descendants(base):
    for kind in base.__subclasses__():
        yield kind
        yield from descendants(kind)


def options_and_settings():
    for package in ("duckgrove.udf", "duckgrove.pipelines.applications"):
        for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
            import_module(module.name)
    for kind in descendants(BaseModel):
        is_setting = kind.__module__.startswith("duckgrove.pipelines")
        # [headers] takes the names of the sources' columns.
        if (is_setting or issubclass(kind, Options)) and kind.__name__ != "Headers":
            inherited = {
                name for base in kind.__bases__ for name in getattr(base, "model_fields", ())
            }
            yield kind.__name__, set(kind.model_fields) - inherited
    yield from ((f"[{name}]", [name]) for name in (*all_applications(), *GENERAL_TABLES))


def commands(group):
    for name, command in {"duckgrove": group, **group.commands}.items():
        names = [name]
        for parameter in command.params:
            names += parameter.opts if isinstance(parameter, click.Option) else []
            names += getattr(parameter.type, "choices", ())
            names += [parameter.envvar] if parameter.envvar else []
        yield name, names


def test_every_function_argument_and_algorithm_is_documented(db, manual):
    assert undocumented(functions(db), manual) == {}


def test_every_option_and_setting_is_documented(manual):
    assert undocumented(options_and_settings(), manual) == {}


def test_every_command_and_flag_is_documented(manual):
    assert undocumented(commands(main), manual) == {}


@pytest.mark.parametrize(
    "name",
    [
        "discretize",
        "origins",
        "item_cf",
        "winnow",
        "date_order",
        "memory_limit",
        "grace_days",
        "--undo",
    ],
)
def test_a_name_that_leaves_the_manual_is_missed(db, manual, name):
    topics = [*functions(db), *options_and_settings(), *commands(main)]
    gaps = undocumented(topics, [page.replace(name, "") for page in manual])
    assert any(name in names for names in gaps.values())


def test_a_name_counts_only_as_code_beside_its_topic():
    group = click.Group(commands=[click.Command("prune", params=[click.Option(["--deep"])])])
    for pages in (["`duckgrove prune` takes --deep"], ["`duckgrove prune`", "`--deeper` `--de`"]):
        assert undocumented(commands(group), pages) == {"prune": {"--deep"}}
    assert undocumented(commands(group), ["`duckgrove prune`", "`--deep`"])
    assert not undocumented(commands(group), ["`duckgrove prune --deep`"])
