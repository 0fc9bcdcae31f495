"""Running one step: its table, the types that BI tools can read, and its comments."""

import difflib
import re

import duckdb

from duckgrove.errors import GroveError, plain_message
from duckgrove.pipelines.catalog import (
    PUBLISHED_LAYERS,
    column_comments,
    column_types,
    is_nested,
    set_comments,
    sql_name,
)
from duckgrove.pipelines.graph import Node
from duckgrove.pipelines.inputs import one_query
from duckgrove.pipelines.interrupts import run_interruptibly
from duckgrove.pipelines.ledger import Details
from duckgrove.pipelines.steps import Step, parse_header
from duckgrove.pipelines.text_files import read_text
from duckgrove.udf.quoting import identifier

_PLAIN_TYPES = {"HUGEINT": "bigint", "UHUGEINT": "bigint", "BIGNUM": "bigint", '"NULL"': "varchar"}


def run_step(node: Node, connection: duckdb.DuckDBPyConnection) -> Details:
    """Create a step's table. An error names the file, and the line if DuckDB gives one."""
    step = node.step
    create = f"create table {sql_name(step.table)} as "
    try:
        run_interruptibly(connection, lambda: connection.execute(create + one_query(node.sql)))
    except (duckdb.Error, GroveError) as error:
        raise _located(node, plain_message(error)) from None
    types = column_types(connection, sql_name(step.table))
    for column, sql_type in types.items():
        if step.layer in PUBLISHED_LAYERS or sql_type == '"NULL"':
            _make_plain(connection, step, column, sql_type)

    header = parse_header(node.sql, types)
    stock = f"Built by {step.label}."
    known = column_comments(connection, node.reads.tables) | header.columns
    # The packaged steps get no stock comment, so that a test finds any column they leave out.
    comments = {
        name: known.get(name, stock) for name in types if name in known or not step.is_packaged
    }
    set_comments(connection, step.table, header.comment or stock, comments)
    return {}


def _make_plain(
    connection: duckdb.DuckDBPyConnection, step: Step, column: str, sql_type: str
) -> None:
    if is_nested(sql_type):
        raise GroveError(
            f"{step.label}: column '{column}' is a {sql_type}, which BI tools misread. Unnest it, "
            "cast it to varchar, or move the step to staging/."
        )
    plain = "varchar" if sql_type.startswith("ENUM") else _PLAIN_TYPES.get(sql_type)
    if plain is not None:
        try:
            connection.execute(
                f"alter table {sql_name(step.table)} alter {identifier(column)} type {plain}"
            )
        except duckdb.DataError:
            raise GroveError(
                f"{step.label}: column '{column}' is a {sql_type}, which BI tools misread, and too "
                "large for a bigint. Cast it to decimal(38, 0) or double."
            ) from None


def _located(node: Node, message: str) -> GroveError:
    step = node.step
    found = re.search(r"\s*^LINE (\d+):", message, re.MULTILINE)
    if found is None:
        return GroveError(f"{step.label}: {message}")
    written = read_text(step.path, step.label).split("\n")
    rendered = node.sql.split("\n")
    index = _written_line(written, rendered, min(int(found[1]), len(rendered)) - 1)
    return GroveError(
        f"{step.label}, line {index + 1}: {message[: found.start()]}\n    {written[index].strip()}"
    )


def _written_line(written: list[str], rendered: list[str], index: int) -> int:
    """Return the line of the file that became a rendered line; Jinja adds and removes lines."""
    matcher = difflib.SequenceMatcher(None, written, rendered, autojunk=False)
    for tag, start, end, rendered_start, rendered_end in matcher.get_opcodes():
        if rendered_start <= index < rendered_end:
            if tag == "equal":
                return start + index - rendered_start
            return max(
                range(start, end),
                key=lambda line: difflib.SequenceMatcher(
                    None, written[line], rendered[index]
                ).ratio(),
                default=max(start - 1, 0),
            )
    return len(written) - 1
