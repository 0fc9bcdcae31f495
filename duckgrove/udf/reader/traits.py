"""What a whole column's text looks like, found in SQL and summed up as a set of traits."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntFlag, auto

import duckdb

from duckgrove.udf.quoting import literal
from duckgrove.udf.reader import spellings
from duckgrove.udf.reader.spellings import matches


class Trait(IntFlag):
    """Something true of at least one value in a column."""

    MISSING = auto()  # NA, -
    SPELLED = auto()  # Needs more than a cast.
    NOT_NUMBER = auto()
    NOT_DATE = auto()
    NOT_TIME = auto()
    NOT_BOOLEAN = auto()
    NUMBER = auto()
    CODE = auto()  # Digits that a number would lose: 007, +4917012345678, more than 18.
    LONG = auto()  # Too many whole digits for DECIMAL(18, 4).
    CENTS = auto()  # One or two decimals, but not the .0 of a float that is whole.
    MILLS = auto()  # Three or four.
    FLOAT = auto()  # More, or an exponent.
    POINT = auto()  # Can only have a decimal point.
    COMMA = auto()
    POINT_OR_GROUP = auto()  # 1.234
    COMMA_OR_GROUP = auto()  # 1,234
    PADDED = auto()  # 12.500
    WHOLE = auto()  # No mark at all.
    DOLLAR = auto()
    EURO = auto()
    POUND = auto()
    YUAN = auto()
    OTHER = auto()
    DATE = auto()
    NOT_DMY = auto()
    NOT_MDY = auto()
    NOT_YMD = auto()
    ORDERED = auto()  # Is another date in another order.
    DOTTED = auto()  # 1.3.2024
    CLOCK = auto()
    ZONE = auto()
    NO_ZONE = auto()
    NOT_SERIAL = auto()  # Neither a date nor Excel's count of days, such as 45352.


TEXT = Trait.NOT_NUMBER | Trait.NOT_DATE | Trait.NOT_TIME | Trait.NOT_BOOLEAN
CURRENCIES = Trait.DOLLAR | Trait.EURO | Trait.POUND | Trait.YUAN | Trait.OTHER
_WHOLE = r"-?(?:0|[1-9]\d{0,13})"
# Eight digits could be a date.
_SHORT_NUMBER = r"-?(?:0|[1-9]\d{0,6})(?:\.\d+)?"
_LETTERED_ID = r"[A-Za-z]{1,2}[-_]?\d+"
_ISO_DATE = r"\d{4}-\d\d-\d\d"
_REAL_DATE = (
    rf"(?:{spellings.YEAR}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)"
    r"|(?:0[13578]|1[02])-31)|(?:19|20)(?:0[48]|[2468][048]|[13579][26])-02-29|2000-02-29)"
)
_ISO_TIME = r"(?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,6})?)?"
_PLAIN = (
    rf"-?\d+(?:\.\d+)?(?:[eE][-+]\d+)?|{_ISO_DATE}(?:[ T]{_ISO_TIME})?|{_ISO_TIME}|(?i:true|false)"
)
# Cells of one shape have the same traits, so the full parsers need to see only one of them.
# A number's shape tells its sign and size, and whether it starts as 0.5 or as Excel's 45352 does.
_SHAPE = f"""case
    when {matches("cell", _SHORT_NUMBER)} then 1000 * length(cell) + 100 * strpos(cell, '.')
        + if(suffix(cell, '0'), 10, 0)
        + case when prefix(cell, '-0') then 1 when cell < '0' then 2 when cell < '1' then 3
            when cell >= '3' and cell < '6' then 4 else 5 end
    when {matches("cell", f"{_REAL_DATE}(?:[ T]{_ISO_TIME})?")}
        then if(regexp_matches(cell, '[ T].*[1-9]'), 1, 2)
    when {matches("cell", _LETTERED_ID)} then 3
end"""


@dataclass
class Profile:
    """A column's traits, and an example for each set of traits that one value had."""

    examples: dict[Trait, str] = field(default_factory=dict)
    is_trimmed: bool = False

    @property
    def traits(self) -> Trait:
        """All that any value had."""
        return union(*self.examples)

    def example(self, traits: Trait) -> str:
        """Return a value that has any of these traits."""
        return min(value for own, value in self.examples.items() if own & traits)[:60]


def union(*traits: Trait) -> Trait:
    """Combine sets of traits."""
    combined = 0
    for own in traits:
        combined |= int(own)
    return Trait(combined)


def profile(
    connection: duckdb.DuckDBPyConnection, relation: str, columns: Mapping[str, str]
) -> dict[str, Profile]:
    """Profile text expressions over a relation in one pass. Keys are plain SQL names."""
    return profile_files(connection, relation, columns, files=1)[0]


def profile_files(
    connection: duckdb.DuckDBPyConnection, scan: str, columns: Mapping[str, str], files: int
) -> list[dict[str, Profile]]:
    """As `profile`, for each of the files that one scan reads."""
    profiles = [{name: Profile() for name in columns} for _ in range(files)]
    if columns:
        selected = ", ".join(f"{expression} as {name}" for name, expression in columns.items())
        cells = f"""
            select file, name, min(cell) as cell from (
                select *, {_SHAPE} as shape from (
                    select {file_position(files)} as file, {selected} from {scan}
                    where coalesce({", ".join(columns.values())}) is not null
                ) unpivot (cell for name in (columns(* exclude file)))
            ) group by file, name, shape, case when shape is null then cell end
        """
        for file, name, traits, example in connection.execute(_classify(cells)).fetchall():
            profiles[file][name].examples[Trait(traits)] = example
    return profiles


def file_position(files: int) -> str:
    """Return SQL for which of a scan's files a row is from, counted from 0."""
    return "file_index" if files > 1 else "0"


def familiar(seen: Trait) -> str | None:
    """Return a pattern for plain values that cannot change the type of a column with these traits.

    It spares a large clean file the full parsers.
    """
    pattern = _familiar_value(seen)
    return rf"(?:{pattern}|NA|N/A|NaN|NULL|-|\\N)" if pattern and seen & Trait.MISSING else pattern


def _familiar_value(seen: Trait) -> str | None:
    if not seen & (Trait.NOT_NUMBER | Trait.COMMA) and seen & Trait.NOT_SERIAL:
        if not seen & Trait.POINT:
            return _WHOLE if seen & Trait.WHOLE else None
        if not seen & (Trait.FLOAT | Trait.MILLS | Trait.CENTS):
            return rf"{_WHOLE}(?:\.0)?"
        if seen & Trait.FLOAT:
            return rf"{_WHOLE}(?:\.\d+)?(?:e-\d\d)?"
        return rf"{_WHOLE}(?:\.\d{{1,{4 if seen & Trait.MILLS else 2}}})?"
    if seen & Trait.NO_ZONE and seen & Trait.NOT_NUMBER and not seen & Trait.NOT_DATE:
        return f"{_REAL_DATE}(?:[ T]{_ISO_TIME if seen & Trait.CLOCK else '00:00:00'})?"
    return None


def _any(tests: Mapping[Trait, str]) -> str:
    return (
        "(" + " | ".join(f"if({test}, {int(own)}, 0)::bigint" for own, test in tests.items()) + ")"
    )


def _classify(cells: str) -> str:
    """Return SQL for the sets of traits in each column of each file."""
    either = "as_point and as_comma"
    number = {
        Trait.NUMBER: "true",
        Trait.CODE: matches("amount", r"-?0\d+(?:\.\d+)?|\+\d[\d ]{7,}")
        + r" or regexp_matches(digits, '^[-+]?\d{19}')",
        Trait.LONG: r"regexp_matches(digits, '^[-+]?\d{15}')",
        Trait.CENTS: r"regexp_matches(digits, '\.([1-9]|\d\d)$')",
        Trait.MILLS: rf"regexp_matches(digits, '\.\d{{3,4}}$') and not ({either})",
        Trait.FLOAT: r"regexp_matches(digits, '\.\d{5}|[eEn]')",
        Trait.POINT: "not as_comma",
        Trait.COMMA: "not as_point",
        Trait.POINT_OR_GROUP: f"{either} and contains(amount, '.')",
        Trait.COMMA_OR_GROUP: f"{either} and contains(amount, ',')",
        Trait.PADDED: f"{either} and contains(amount, '.') and suffix(amount, '0')",
        Trait.WHOLE: "not regexp_matches(amount, '[.,]')",
    } | {
        Trait[name.upper()]: f"amount <> text and regexp_matches(text, {literal(pattern)})"
        for name, pattern in spellings.CURRENCIES.items()
    }
    date = {
        Trait.DATE: "true",
        Trait.NOT_DMY: "dmy is null",
        Trait.NOT_MDY: "mdy is null",
        Trait.NOT_YMD: "ymd is null",
        Trait.ORDERED: "dmy <> mdy or dmy <> ymd or mdy <> ymd",
        Trait.DOTTED: "parts.mark = '.' and length(parts.a) <= 2",
        Trait.CLOCK: "time <> time '00:00'",
        Trait.ZONE: "parts.zone <> ''",
        Trait.NO_ZONE: "parts.zone = ''",
    }
    no_date = {Trait.NOT_DATE: "true", Trait.NOT_SERIAL: f"not {matches('text', spellings.SERIAL)}"}
    general = {
        Trait.SPELLED: f"not {matches('cell', _PLAIN)}",
        Trait.NOT_TIME: "time is null or parts.a <> ''",
        Trait.NOT_BOOLEAN: "lower(text) not in ('true', 'false')",
    }
    days = ", ".join(
        f"case when parts.a <> '' then {spellings.day('parts', order)} end as {order}"
        for order in ("dmy", "mdy", "ymd")
    )
    may_be_date = r"length(text) between 6 and 60 and regexp_matches(text, '\d\D+\d|\d{8}')"
    return f"""
        with texts as (
            select file, name, cell, {spellings.narrowed("cell")} as text from ({cells})
        ), cut as (
            select *, {spellings.signed("text")} as amount,
                case when {may_be_date} then {spellings.date_parts("text")} end as parts
            from texts where text is not null
        ), clocked as (
            select *, coalesce(nullif(parts.clock, ''), lower(text)) as clock from cut
        ), parsed as (
            select *, {days}, {spellings.clock("clock")} as time,
                {spellings.is_number("amount", ".")} as as_point,
                {spellings.is_number("amount", ",")} as as_comma,
                {spellings.digits("amount", ".")} as digits
            from clocked
        )
        select file, name, case
            when {matches("amount", spellings.MISSING)} then {int(Trait.MISSING)}
            else {_any(general)}
                | if(digits is null, {int(Trait.NOT_NUMBER)}, {_any(number)})
                | if(coalesce(dmy, mdy, ymd) is null or (parts.clock <> '' and time is null),
                    {_any(no_date)}, {_any(date)})
            end as traits, min(cell)
        from parsed group by all
    """
