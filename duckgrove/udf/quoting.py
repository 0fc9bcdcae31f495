"""Users' names and values as SQL text."""

import datetime
import decimal
import math
from collections.abc import Mapping


def identifier(name: str) -> str:
    """Quote a column or table name."""
    return '"' + name.replace('"', '""') + '"'


def literal(value: object) -> str:
    """Write a Python value as a SQL constant; a mapping becomes a struct."""
    match value:
        case None:
            return "null"
        case bool():
            return "true" if value else "false"
        case int():
            return str(value) if value >= 0 else f"({value})"
        case decimal.Decimal():
            return f"{value:f}" if value >= 0 else f"({value:f})"
        case float():
            # Plain digits would be read as DECIMAL, which rounds differently.
            text = repr(float(value))
            if not math.isfinite(value):
                return f"'{text}'::double"
            text = text if "e" in text else f"{text}e0"
            return f"({text})" if text.startswith("-") else text
        case str():
            quoted = "'" + value.replace("'", "''") + "'"
            return (
                quoted
                if "\0" not in value
                else "(" + quoted.replace("\0", "' || chr(0) || '") + ")"
            )
        case datetime.datetime():
            return f"{'timestamptz' if value.tzinfo else 'timestamp'} '{value.isoformat(' ')}'"
        case datetime.date():
            return f"date '{value.isoformat()}'"
        case datetime.time():
            return f"time '{value.isoformat()}'"
        case Mapping():
            fields = (f"{literal(str(key))}: {literal(item)}" for key, item in value.items())
            return "{" + ", ".join(fields) + "}"
        case list() | tuple():
            return "[" + ", ".join(map(literal, value)) + "]"
    raise TypeError(f"No SQL constant for a {type(value).__name__}")
