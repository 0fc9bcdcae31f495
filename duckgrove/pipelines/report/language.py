"""English and Chinese: the page's own sentences, the tables' phrases, numbers and dates."""

import datetime
import re
import tomllib
from collections.abc import Iterable
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

from duckgrove.errors import GroveError

Number = float | Decimal | None
_BLANK = "–"
_FIGURE = re.compile(r"[-+\d.,e%]+")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


class Language:
    """Call it with a sentence in both languages, so that neither can be left behind."""

    def __init__(self, code: str) -> None:
        if code not in ("en", "zh"):
            raise GroveError(f"The report's language is en or zh, not {code!r}.")
        self.is_chinese = code == "zh"

    def __call__(self, english: str, chinese: str, **values: object) -> str:
        return (chinese if self.is_chinese else english).format(**values)

    def term(self, code: str | None) -> str:
        """Name one of our own codes, such as `vitamin_a`. Any other text stays as it is."""
        names = _phrases()["codes"].get(code or "")
        return names[self.is_chinese] if names else code or _BLANK

    def note(self, text: str | None) -> str:
        """Translate phrases that a step wrote, joined by semicolons. Unknown ones stay."""
        if not text or not self.is_chinese:
            return text or ""
        return _translated(text) or "；".join(_translated(p) or p for p in text.split("; "))

    def warning(self, check: str, message: str) -> str:
        name = check.removeprefix("checks.")
        return _phrases()["checks"].get(name, message) if self.is_chinese else message

    def listed(self, items: Iterable[str]) -> str:
        return self(", ", "、").join(items)

    def count(self, number: int, one: str, many: str, chinese: str) -> str:
        return f"{number:,} {self(one if number == 1 else many, chinese)}"

    def whole(self, value: Number) -> str:
        return self.decimal(value, 0)

    def decimal(self, value: Number, places: int = 2) -> str:
        return _BLANK if value is None else f"{value:z,.{places}f}"

    def share(self, value: Number, places: int = 0) -> str:
        return _BLANK if value is None else f"{value:z,.{places}%}"

    def short_date(self, day: datetime.date) -> str:
        month = _MONTHS[day.month - 1]
        return self(f"{day.day}\N{NO-BREAK SPACE}{month}", f"{day.month}月{day.day}日")

    def date(self, day: datetime.date | None) -> str:
        if day is None:
            return _BLANK
        return self("{day} {year}", "{year}年{day}", day=self.short_date(day), year=day.year)

    def span(self, first: datetime.date, last: datetime.date) -> str:
        start, end = self.date(first), self.date(last)
        if first.year == last.year:
            start, end = (
                (start, self.short_date(last)) if self.is_chinese else (self.short_date(first), end)
            )
        return self("from {start} to {end}", "{start}至{end}", start=start, end=end)

    def weekday(self, day: datetime.date) -> str:
        names = _WEEKDAYS[day.weekday()], "周" + "一二三四五六日"[day.weekday()]
        return self("{name} {day}", "{day} {name}", name=self(*names), day=self.short_date(day))


def _translated(phrase: str) -> str | None:
    if phrase in _phrases()["codes"]:
        return _phrases()["codes"][phrase][1]
    for pattern, chinese in _patterns("phrases"):
        if match := pattern.fullmatch(phrase):
            parts = [_translated(part) or part for part in match.groups()]
            return chinese.format(*parts, typed=match.groups())
    for pattern, chinese in _patterns("fragments"):
        if match := pattern.fullmatch(phrase):
            known = [
                part if _FIGURE.fullmatch(part) else _translated(part) for part in match.groups()
            ]
            if all(known):
                return chinese.format(*known)
    return None


@cache
def _patterns(kind: str) -> list[tuple[re.Pattern[str], str]]:
    return [
        (re.compile("([^;]+?)".join(map(re.escape, english.split("{}")))), chinese)
        for english, chinese in _phrases()[kind].items()
    ]


@cache
def _phrases() -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_name("phrases.toml").read_text(encoding="utf-8"))
