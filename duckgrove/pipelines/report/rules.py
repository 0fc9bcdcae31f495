"""Rules in words, and the tree that their shared conditions make."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from duckgrove.pipelines.privacy import has_private_name
from duckgrove.pipelines.report.language import Language
from duckgrove.pipelines.report.section import Row

Term = Mapping[str, Any]
_VALUES_SHOWN = 8


@dataclass
class Branch:
    """A condition, with the branches under it or else the rule that ends there."""

    words: str
    branches: list["Branch"] = field(default_factory=list)
    rule: Row | None = None

    @property
    def depth(self) -> int:
        return max((branch.depth + 1 for branch in self.branches), default=0)


def grow(rules: Sequence[Row], root: str) -> Branch:
    """Return the tree in which each path is one rule's `conditions`."""
    tree = Branch(root)
    for rule in rules:
        at = tree
        for words in rule.conditions[:-1]:
            shared = next((b for b in at.branches if b.words == words and not b.rule), None)
            if shared is None:
                at.branches.append(shared := Branch(words))
            at = shared
        if rule.conditions:
            at.branches.append(Branch(rule.conditions[-1], rule=rule))
        else:
            tree.rule = rule
    return tree


def name_column(column: str, say: Language) -> str:
    """Name one of the user's own columns in a sentence."""
    return say("{spaced}", "“{column}”", spaced=column.replace("_", " "), column=column)


def word(term: Term, subject: str, names: Mapping[str, str], say: Language) -> str:
    """Word one of the `terms` of `rules()`. `names` gives what to call its values."""
    if has_private_name(term["feature"]):
        return say("{it} has certain values (not shown)", "{it}为特定值（不显示）", it=subject)
    values = [names.get(value, value) for value in term["values"]]
    shown = say(" or ", "、").join(values[:_VALUES_SHOWN])
    if len(values) > _VALUES_SHOWN:
        shown += say(" or {n} more", " 或另外 {n} 种", n=len(values) - _VALUES_SHOWN)
    forms = {
        "in": ("{it} is {shown}", "{it}为 {shown}"),
        "not in": ("{it} is anything but {shown}", "{it}不是 {shown}"),
        "<=": ("{it} is at most {shown}", "{it}不超过 {shown}"),
        ">": ("{it} is over {shown}", "{it}高于 {shown}"),
        "is null": ("{it} is blank", "{it}为空"),
    }
    if term["operator"] == "not in" and not values:
        return say("{it} is known", "{it}已知", it=subject)
    takes_blank = term["or_null"] and term["operator"] not in ("is null", "not in")
    words = say(*forms[term["operator"]], it=subject, shown=shown)
    return words + say(" (or blank)", "（或为空）") * takes_blank
