"""Matching the names of files and headers as people type them."""

import unicodedata
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import cache

from duckgrove.errors import nearest


def same_names(name: str, candidates: Iterable[str]) -> list[str]:
    """Return the candidates equal to `name` but for case and spacing. An exact match wins."""
    known = list(candidates)
    if name in known:
        return [name]
    return [candidate for candidate in known if _folded(candidate) == _folded(name)]


def near_miss(name: str, candidates: Iterable[str]) -> str | None:
    """Return a candidate so like `name` that it is probably a slip for it."""
    match = nearest(name, candidates)
    is_close = match and SequenceMatcher(None, _folded(name), _folded(match)).ratio() >= 0.8
    return match if is_close else None


@cache
def _folded(name: str) -> str:
    plain = unicodedata.normalize("NFKC", name).casefold()
    return "".join(letter for letter in plain if not letter.isspace() and letter not in "_-.")
