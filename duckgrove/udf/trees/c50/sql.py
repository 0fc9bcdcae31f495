"""C5.0's models as SQL expressions that vote as the kernels do."""

from collections import defaultdict

import numpy as np

from duckgrove.udf.arrays import Floats
from duckgrove.udf.models.model import Model
from duckgrove.udf.quoting import literal
from duckgrove.udf.trees.c50.merits import stakes, tie_breaks, tree_merits
from duckgrove.udf.trees.c50.scoring import WHOLE_VOTES, merits_of
from duckgrove.udf.trees.conditions import operand
from duckgrove.udf.trees.outline import Outline
from duckgrove.udf.trees.sql import tree_sql
from duckgrove.udf.trees.tree import LEAF, NO_BRANCH, roots_of


def trees_sql(model: Model) -> str:
    """Return plain CASEs for one tree, backed by the sum over all leaves for a row that spreads."""
    outline = Outline(model)
    tree, roots = outline.tree, roots_of(model).tolist()
    if len(tree.nodes) == 1:
        return tree_sql(outline)
    merits, parts = merits_of(model), tree.parts()
    breaks = tie_breaks(tree.weights[0])
    if WHOLE_VOTES in model.arrays:
        values = np.column_stack([tree.shares(), tree.weights.sum(axis=1)])
        answers = [_trial_sql(outline, root, values, parts) for root in roots]
        return _elected(model, answers, breaks)
    trials = [_merits_sql(outline, root, merits, parts) for root in roots]
    totals = [
        " + ".join([literal(tie_break), *(trial[label] for trial in trials if label in trial)])
        for label, tie_break in enumerate(breaks)
    ]
    voted = _best_class(model, totals)
    return voted if len(roots) > 1 else f"coalesce({tree_sql(outline)}, {voted})"


def rule_sets_sql(model: Model) -> str:
    outline = Outline(model)
    tree, sets = outline.tree, []
    votes: dict[int, list[str]] = defaultdict(list)
    for root in roots_of(model).tolist():
        for index, tests in outline.rules(root):
            condition = " and ".join(test.guarded_sql for test in tests)
            vote = f"case when {condition} then {tree.weights[index].max():.0f} else 0 end"
            votes[tree.nodes["prediction"][index]].append(vote)
        if tree.nodes["feature"][root] == LEAF:
            sets.append((votes, root))
            votes = defaultdict(list)
    # A set's answer is the greatest [votes, -class, confidence]. Its default outvotes only silence.
    answers = []
    for votes, root in sets:
        entries = [f"[0.5, -{tree.nodes['prediction'][root] + 1}, {tree.weights[root].max():.0f}]"]
        for label, own in votes.items():
            listed = f"[{', '.join(own)}]"
            confidence = f"list_max({listed})" if len(sets) > 1 else "0"
            entries.append(f"[list_sum({listed}), -{label + 1}, {confidence}]")
        answers.append(f"list_max([{', '.join(entries)}])")
    if len(answers) == 1:
        return f"{literal(list(model.classes))}[-({answers[0]}[2])::integer]"
    return _elected(model, answers, np.zeros(len(model.classes)))


def _elected(model: Model, answers: list[str], breaks: Floats) -> str:
    """Return the class with the most confidence, from each trial's [merit, -class, confidence]."""
    totals = [
        f"list_sum([if(_grove_vote[2] = -{label}, _grove_vote[3], 0) for _grove_vote in _grove_votes])"
        f" + {literal(tie_break)}"
        for label, tie_break in enumerate(breaks, 1)
    ]
    return f"[{_best_class(model, totals)} for _grove_votes in [[{', '.join(answers)}]]][1]"


def _trial_sql(outline: Outline, root: int, values: Floats, parts: Floats) -> str:
    """Return a boosted tree's answer. `values` holds each node's class shares, and then its size."""
    model, tree = outline.model, outline.tree
    count, costs = len(model.classes), model.arrays.get("costs")
    sums = _merits_sql(outline, root, values, parts)
    pooled = ", ".join(sums.get(column, "0") for column in range(count + 1))

    def weighed(factors: Floats) -> str:
        places = np.flatnonzero(factors).tolist()
        return _sum([f"_grove_leaf[{p + 1}] * {literal(factors[p])}" for p in places] or ["0"])

    own_stakes, breaks = stakes(costs, count), tie_breaks(tree.weights[root])
    staked, merits = tree.weights[root] * own_stakes, tree_merits(np.eye(count), costs)
    size = "_grove_leaf[-1]" if costs is None else f"_grove_leaf[-1] * {weighed(own_stakes)}"
    entries = [
        f"[{weighed(merits[:, label])} + {literal(breaks[label])}, -{label + 1}, "
        f"(_grove_leaf[{label + 1}] * {literal(own_stakes[label])} * _grove_leaf[-1]"
        f" + {literal(staked[label] / staked.sum())}) / ({size} + 1)]"
        for label in range(count)
    ]
    return f"[list_max([{', '.join(entries)}]) for _grove_leaf in [[{pooled}]]][1]"


def _merits_sql(outline: Outline, index: int, merits: Floats, parts: Floats) -> dict[int, str]:
    """Return each class's merit under a node: every branch's, times the part of the row it gets."""
    node, branches = outline.nodes[index], outline.branches(index)
    if not branches:
        return _literals(merits[index])
    feature = outline.model.features[node.feature]
    is_null = f"{operand(feature, guard_nan=True)} is null"
    terms: dict[int, list[str]] = defaultdict(list)
    for child, test in branches:
        # CASE skips the branches not taken, and spares the optimiser a search that takes minutes.
        part = f"if({is_null}, {literal(parts.item(child))}, 1)"
        start = f"case when not ({test.guarded_sql}) then 0 else {part}"
        for label, merit in _merits_sql(outline, child, merits, parts).items():
            terms[label].append(f"{start} * {merit} end")
    if feature.kind != "number" and node.other == NO_BRANCH:
        goes_on = " or ".join([is_null, *(test.guarded_sql for _, test in branches)])
        for label, merit in _literals(merits[index]).items():
            terms[label].append(f"if({goes_on}, 0, {merit})")
    return {label: _sum(own_terms) for label, own_terms in terms.items()}


def _literals(merits: Floats) -> dict[int, str]:
    return {label: literal(merit) for label, merit in enumerate(merits.tolist()) if merit}


def _sum(terms: list[str]) -> str:
    # A long chain of additions would nest past DuckDB's limit.
    return f"({' + '.join(terms)})" if len(terms) <= 3 else f"list_sum([{', '.join(terms)}])"


def _best_class(model: Model, totals: list[str]) -> str:
    return f"{literal(list(model.classes))}[list_grade_up([{', '.join(f'-({t})' for t in totals)}])[1]]"
