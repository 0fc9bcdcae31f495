"""A test on one feature, as runnable SQL and in words."""

import datetime
import math
from dataclasses import dataclass
from functools import cached_property

from duckgrove.udf.models.model import Feature
from duckgrove.udf.quoting import identifier, literal

Span = tuple[float, float]
# A feature, an operator, its values, and whether NULL passes too.
Term = tuple[str, str, tuple[str, ...], bool]
_EVERYTHING = (-math.inf, math.inf)


@dataclass(eq=False)
class Test:
    """The values of a feature that pass.

    For a number they lie in `spans`, each above its low end and up to its high end. For a category
    they are `codes`, or with `is_negated` any other value, unseen ones included. Many rules share a
    test, so it keeps its wordings.
    """

    feature: Feature
    spans: tuple[Span, ...] = ()
    codes: frozenset[int] = frozenset()
    is_negated: bool = False
    takes_null: bool = False

    def __and__(self, other: "Test") -> "Test":
        overlaps = ((max(a[0], b[0]), min(a[1], b[1])) for a in self.spans for b in other.spans)
        if self.feature.kind == "number":
            codes = self.codes
        elif self.is_negated:
            codes = self.codes | other.codes if other.is_negated else other.codes - self.codes
        else:
            codes = self.codes - other.codes if other.is_negated else self.codes & other.codes
        return Test(
            self.feature,
            tuple((low, high) for low, high in overlaps if low < high),
            codes,
            self.is_negated and other.is_negated,
            self.takes_null and other.takes_null,
        )

    @cached_property
    def sql(self) -> str:
        return self._sql(guard_nan=False)

    @cached_property
    def guarded_sql(self) -> str:
        """A condition that takes NaN for missing even if training had none."""
        return self._sql(guard_nan=True)

    def _sql(self, guard_nan: bool) -> str:
        name = operand(self.feature, guard_nan)
        if self.feature.kind == "number":
            choices = [self._span_sql(name, span) for span in self.spans]
        elif not self.codes:
            choices = [f"{name} is not null"] if self.is_negated else []
        else:
            values = [_category_sql(self.feature, value) for value in self._values()]
            operators = ("<>", "not in") if self.is_negated else ("=", "in")
            listed = f"{operators[1]} ({', '.join(values)})"
            choices = [
                f"{name} {operators[0]} {values[0]}" if len(values) == 1 else f"{name} {listed}"
            ]
        choices += [f"{name} is null"] * self.takes_null
        if len(choices) > 1:
            return "(" + " or ".join(choices) + ")"
        return choices[0] if choices else "false"

    @cached_property
    def words(self) -> str:
        values = [self._span_words(span) for span in self.spans] or self._values()
        if self.is_negated and len(values) > 1:
            phrase = f"neither {' nor '.join(values)}"
        elif self.is_negated:
            phrase = f"not {values[0]}" if values else "given"
        else:
            phrase = " or ".join(values + ["missing"] * self.takes_null) or "impossible"
        return f"{self.feature.name} is {phrase}"

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        """The test in parts, for those who word rules their own way."""
        parts: list[tuple[str, list[str]]]
        if self.codes or self.is_negated:
            parts = [("not in" if self.is_negated else "in", self._values())]
        elif len(self.spans) == 1 and self.spans[0] != _EVERYTHING:
            ends = zip((">", "<="), self.spans[0], strict=True)
            parts = [(sign, [self._shown(end)]) for sign, end in ends if math.isfinite(end)]
        elif self.spans:
            parts = [("in", [self._span_words(span) for span in self.spans])]
        else:
            parts = [("is null", [])]
        name = self.feature.name
        return tuple((name, sign, tuple(values), self.takes_null) for sign, values in parts)

    def _values(self) -> list[str]:
        return [self.feature.values[code] for code in sorted(self.codes)]

    def _span_sql(self, name: str, span: Span) -> str:
        ends = zip((">", "<="), span, strict=True)
        bounds = [f"{name} {s} {number_sql(self.feature, e)}" for s, e in ends if math.isfinite(e)]
        return " and ".join(bounds) or f"{name} is not null"

    def _span_words(self, span: Span) -> str:
        signs = ("after", "no later than") if _is_moment(self.feature) else ("over", "at most")
        ends = zip(signs, span, strict=True)
        return " and ".join(f"{s} {self._shown(e)}" for s, e in ends if math.isfinite(e)) or "given"

    def _shown(self, value: float) -> str:
        return str(_typed(self.feature, value))


def span_test(feature: Feature, spans: list[Span]) -> Test:
    """Return the test for ranges of a number, or of an enum's levels."""
    if feature.kind == "number":
        return Test(feature, spans=tuple(spans))
    levels = range(len(feature.values))
    return Test(
        feature, codes=frozenset(c for c in levels for low, high in spans if low < c <= high)
    )


def operand(feature: Feature, guard_nan: bool) -> str:
    """Return a feature as SQL, NULL wherever a model takes it for missing."""
    name = identifier(feature.name)
    if feature.has_nan or (guard_nan and feature.type in ("DOUBLE", "FLOAT")):
        return f"(case when isfinite({name}) then {name} end)"
    return name


def number_sql(feature: Feature, value: float) -> str:
    typed = _typed(feature, value)
    # A short decimal compares exactly with a column of any numeric type; a long one may not.
    if isinstance(typed, int | float) and len(text := repr(typed)) <= 15 and "e" not in text:
        return text
    return literal(value if isinstance(typed, int) else typed)


def _category_sql(feature: Feature, value: str) -> str:
    return value if feature.type == "BOOLEAN" else literal(value)


def _is_moment(feature: Feature) -> bool:
    return feature.type.startswith(("DATE", "TIME"))


def _typed(feature: Feature, value: float) -> object:
    if not _is_moment(feature):
        return int(value) if value.is_integer() and abs(value) < 1e15 else value
    moment = datetime.datetime(1970, 1, 1) + datetime.timedelta(microseconds=value)
    if feature.type == "DATE":
        return moment.date()
    if not feature.type.startswith("TIMESTAMP"):
        return moment.time()
    return moment.replace(tzinfo=datetime.UTC) if "ZONE" in feature.type else moment
