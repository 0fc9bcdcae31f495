"""The error that a user can mend, and the wording that goes with it."""

import difflib
import re
from collections.abc import Iterable


class GroveError(Exception):
    """A mistake in a user's files, settings or SQL. Its message is shown with no traceback."""


def nearest(name: str, known: Iterable[str]) -> str | None:
    """Return the known name most like `name`, ignoring case, or None if none is close."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    matches = difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    return by_folded[matches[0]] if matches else None


def unknown(kind: str, name: str, known: Iterable[str]) -> GroveError:
    """Return the error for an unknown column, option or algorithm, with the nearest name."""
    choices = list(known)
    match = nearest(name, choices)
    if match is not None:
        return GroveError(f"Unknown {kind} '{name}'. Did you mean '{match}'?")
    listed = ", ".join(choices[:20]) + (", ..." if len(choices) > 20 else "")
    return GroveError(f"Unknown {kind} '{name}'. Choose from: {listed or '(none)'}.")


def plain_message(error: BaseException) -> str:
    """Return an error's message without the frames that DuckDB wraps around a GroveError."""
    wrapped = re.search(r"GroveError: (.*?)(?:\n\nAt:\n|\Z)", str(error), re.DOTALL)
    return (wrapped.group(1) if wrapped else str(error)).strip()
