"""The type of a column with given traits, and the SQL that converts its text."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from duckgrove.errors import GroveError
from duckgrove.udf.quoting import literal
from duckgrove.udf.reader import spellings
from duckgrove.udf.reader.options import Kind, ReadOptions
from duckgrove.udf.reader.spellings import let, matches
from duckgrove.udf.reader.traits import CURRENCIES, TEXT, Profile, Trait, union

SQL_TYPES: dict[Kind, str] = {
    "id": "varchar",
    "text": "varchar",
    "date": "date",
    "timestamp": "timestamp",
    "time": "time",
    "money": "decimal(18, 4)",
    "number": "double",
    "integer": "bigint",
    "boolean": "boolean",
}
_ORDERS = {"dmy": Trait.NOT_DMY, "mdy": Trait.NOT_MDY, "ymd": Trait.NOT_YMD}
_MARKS = Trait.POINT | Trait.COMMA
_EITHER_MARK = Trait.POINT_OR_GROUP | Trait.COMMA_OR_GROUP
# Under such a header, 20240301 is not a date.
_NOT_A_DATE = re.compile(
    r"(?i:(?<![a-z])(id|no|nr|num|key|sku)$|code|number|nummer|amount|total|price|revenue)"
    r"|[a-z](Id|ID|No)$|[号码额]"
)
# Under such a header, 45352 is one.
_A_DATE = re.compile(
    r"(?i:(?<![a-z])(?<!to.)date(?![a-z])|datum|_at$|^day$)|[a-z](?<!To)Date|日期|일자"
)


@dataclass(frozen=True)
class TextColumn:
    """One file's share of a column, and the evidence on how that file writes its values."""

    label: str
    name: str
    cell: str
    profile: Profile
    # The traits of the file's columns, and of this column in the other files.
    neighbours: Collection[Trait] = ()
    separator: str = ","

    @property
    def trimmed(self) -> str:
        """SQL for the cell without blanks around it."""
        return self.cell if self.profile.is_trimmed else spellings.trimmed(self.cell)

    @property
    def castable(self) -> str:
        """SQL for the cell, to give to `try_cast`.

        DuckDB may move the cast of a bare column into the CSV scan, where NA or a blank fails it.
        """
        is_clean = self.profile.is_trimmed and not self.profile.traits & Trait.MISSING
        return self.cell if is_clean else f"nullif({self.cell}, '')"

    def error(self, problem: str) -> GroveError:
        """Return an error that names the file and the column."""
        return GroveError(f"{self.label}, column '{self.name}': {problem}")


def convert_inferred(shares: Sequence[TextColumn], options: ReadOptions) -> list[str]:
    """Return SQL that gives each file's share of a column the one type that holds all of it."""
    traits = union(*(share.profile.traits for share in shares))
    is_number = not traits & (Trait.NOT_NUMBER | Trait.CODE) and len(traits & CURRENCIES) <= 1
    if not traits & ~Trait.MISSING:
        return [share.trimmed for share in shares]
    if not traits & Trait.NOT_DATE and not (is_number and _NOT_A_DATE.search(shares[0].name)):
        sql_type = "timestamp" if traits & (Trait.CLOCK | Trait.ZONE) else "date"
        if traits & Trait.ZONE and not traits & Trait.NO_ZONE and options.timezone is None:
            sql_type = "timestamptz"
        return [_date(share, sql_type, options) for share in shares]
    if not traits & Trait.NOT_SERIAL and _A_DATE.search(shares[0].name):
        has_times = traits & (Trait.CLOCK | Trait.ZONE | Trait.CENTS | Trait.MILLS | Trait.FLOAT)
        return [_date(share, "timestamp" if has_times else "date", options) for share in shares]
    if is_number:
        marks = [_decimal_mark(share, options) for share in shares]
        for share, mark in zip(shares, marks, strict=True):
            if share.profile.traits & (
                Trait.POINT_OR_GROUP if mark == "." else Trait.COMMA_OR_GROUP
            ):
                traits |= Trait.MILLS
        sql_type = _number_type(traits)
        return [_number(share, sql_type, mark) for share, mark in zip(shares, marks, strict=True)]
    if not traits & Trait.NOT_TIME:
        return [convert_to_kind(share, "time", options) for share in shares]
    if not traits & Trait.NOT_BOOLEAN:
        return [convert_to_kind(share, "boolean", options) for share in shares]
    return [share.trimmed for share in shares]


def convert_to_kind(column: TextColumn, kind: Kind, options: ReadOptions) -> str:
    """Return SQL that converts a column to a kind, with NULL for the values that do not fit."""
    text = spellings.narrowed(column.cell)
    match kind:
        case "text":
            return column.trimmed
        case "id":
            # Only ids that are all digits lose their width or their .0; NA may be a real code.
            whole = r"regexp_extract(_n, '^(\d+)(\.0+)?$', 1)"
            absent = matches("_n", r"(?i)nan|null|#?n/a|\\n|-+")
            own = f"coalesce(nullif({whole}, ''), {spellings.trimmed(column.cell)})"
            return let("_n", text, f"case when not {absent} then {own} end")
        case "date" | "timestamp":
            return _date(column, kind, options)
        case "time":
            return let("_n", f"lower({text})", spellings.clock("_n"))
        case "boolean":
            yes, no = literal(spellings.TRUE_WORDS), literal(spellings.FALSE_WORDS)
            truth = f"case when _n in {yes} then true when _n in {no} then false end"
            return let("_n", f"lower({text})", truth)
    if len(currencies := column.profile.traits & CURRENCIES) > 1:
        first, second, *_ = map(column.profile.example, currencies)
        raise column.error(f"'{first}' and '{second}' are in different currencies.")
    return _number(column, SQL_TYPES[kind], _decimal_mark(column, options))


def misfit(cell: str, converted: str, kind: Kind) -> str:
    """Return SQL that is true where a cell holds something that its kind cannot."""
    if kind == "id":
        return matches(cell, r"\s*\d[.,]\d+[eE]\+\d+\s*")  # Excel has cut its digits off.
    if kind == "text":
        return "false"
    text = spellings.signed(spellings.narrowed(cell))
    return f"case when {converted} is null then not {matches(text, spellings.MISSING)} end"


def _number_type(traits: Trait) -> str:
    if traits & Trait.FLOAT:
        return "double"
    if not traits & (Trait.CENTS | Trait.MILLS):
        return "bigint"
    return f"decimal({38 if traits & Trait.LONG else 18}, {4 if traits & Trait.MILLS else 2})"


def _number(column: TextColumn, sql_type: str, mark: str) -> str:
    traits, digits = column.profile.traits, column.castable
    is_plain = not traits & (Trait.SPELLED | Trait.NOT_NUMBER) and (
        mark == "." or not traits & _EITHER_MARK
    )
    # A cast would turn the marker NaN into a number.
    if not is_plain or (traits & Trait.MISSING and sql_type == "double"):
        signed = spellings.signed(spellings.narrowed(column.cell))
        digits = let("_s", signed, spellings.digits("_s", mark))
    if sql_type == "bigint" and traits & (Trait.CENTS | Trait.MILLS | Trait.FLOAT | _EITHER_MARK):
        # A cast would round 2.7 to 3.
        whole = "case when try_cast(_d as double) % 1 = 0 then try_cast(_d as bigint) end"
        return let("_d", digits, whole)
    return f"try_cast({digits} as {sql_type})"


def _decimal_mark(column: TextColumn, options: ReadOptions) -> str:
    """Decide how to read 1.234 and 1,234, or refuse."""
    own = column.profile.traits
    if options.decimal or not own & _EITHER_MARK:
        return options.decimal or "."
    if own & _MARKS in (Trait.POINT, Trait.COMMA):
        return "." if own & Trait.POINT else ","
    if not own & _MARKS and (mark := _likely_mark(column)):
        return mark
    example = column.profile.example(_EITHER_MARK)
    raise column.error(
        f"'{example}' could have decimals or a thousands separator. "
        "Set the option `decimal` to '.' or ',', whichever comes before the decimals."
    )


def _likely_mark(column: TextColumn) -> str | None:
    """Return the mark that the rest of the file points to, when the column itself does not tell."""
    own = column.profile.traits
    nearby = union(*(other for other in column.neighbours if other & TEXT != TEXT))
    has_point, has_comma = bool(own & Trait.POINT_OR_GROUP), bool(own & Trait.COMMA_OR_GROUP)
    # No program writes both 950 and 12.500 unless the point groups thousands.
    is_grouped = bool(own & Trait.WHOLE and (own & Trait.PADDED or has_comma))
    if has_point and has_comma:
        return None
    if nearby & _MARKS == Trait.POINT or own & (Trait.POUND | Trait.YUAN):
        return "."
    if nearby & _MARKS == Trait.COMMA:
        # Some tills write prices with commas beside quantities with points.
        return "," if has_comma or is_grouped or column.separator == ";" else None
    if column.separator == ";" or own & Trait.EURO or nearby & (Trait.DOTTED | Trait.COMMA):
        return None
    if has_point:
        return None if is_grouped else "."
    return "." if own & Trait.DOLLAR or (is_grouped and column.separator == ",") else None


def _date(column: TextColumn, sql_type: str, options: ReadOptions) -> str:
    traits = column.profile.traits
    if not traits & (Trait.SPELLED | Trait.NOT_DATE | Trait.NUMBER):
        return f"try_cast({column.castable} as {sql_type})"
    order = _date_order(column, options)
    value = spellings.moment("_p", order)
    if sql_type == "timestamptz":
        value = spellings.instant("_p", order)
    elif traits & Trait.ZONE:
        if options.timezone is None:
            raise column.error(
                f"the day of '{column.profile.example(Trait.ZONE)}' depends on the time zone. "
                "Set the option `timezone` to the business's own, such as 'Asia/Shanghai'."
            )
        local = f"timezone({literal(options.timezone)}, {spellings.instant('_p', order)})"
        value = f"case when _p['zone'] = '' then {value} else {local} end"
    text = "_n"
    if traits & Trait.NOT_DATE:
        # Told that these are dates, take a month for its first day and 45352 for Excel's count.
        month = literal(r"^((?:19|20)\d\d)[-/年]?(\d\d|\d)月?$")
        serial = matches("_n", spellings.SERIAL)
        days = "timestamp '1899-12-30' + to_seconds(round(try_cast(_n as double) * 86400))"
        text = (
            f"case when {serial} then ({days})::varchar "
            rf"when length(_n) > 5 then regexp_replace(_n, {month}, '\1-\2-01') end"
        )
    parts = let("_n", spellings.narrowed(column.cell), spellings.date_parts(text))
    return f"{let('_p', parts, value)}::{sql_type}"


def _date_order(column: TextColumn, options: ReadOptions) -> str:
    """Decide how to read 01/02/2019, or refuse."""
    own, example = column.profile.traits, column.profile.example
    if options.date_order:
        if own & (unfit := _ORDERS[options.date_order]):
            raise column.error(
                f"'{example(unfit)}' is not a date in the `date_order` '{options.date_order}'."
            )
        return options.date_order
    possible = [order for order, unfit in _ORDERS.items() if not own & unfit]
    if not possible:
        raise column.error(
            f"the dates '{example(Trait.NOT_DMY)}' and '{example(Trait.NOT_MDY)}' put day and "
            "month in different orders. Mend them, or give the column the type 'text' in `types`."
        )
    if len(possible) == 1 or not own & Trait.ORDERED:
        return possible[0]
    if own & Trait.DOTTED and "dmy" in possible:
        return "dmy"
    dated = union(*(other for other in column.neighbours if not other & Trait.NOT_DATE))
    agreed = [order for order in possible if not dated & _ORDERS[order]]
    if len(agreed) == 1:
        return agreed[0]
    raise column.error(
        f"the order of day, month and year in '{example(Trait.ORDERED)}' is unclear. "
        f"Set the option `date_order` to {' or '.join(map(repr, possible))}."
    )
