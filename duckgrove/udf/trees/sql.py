"""A tree as one SQL expression."""

from duckgrove.udf.quoting import literal
from duckgrove.udf.trees.conditions import operand
from duckgrove.udf.trees.outline import Outline
from duckgrove.udf.trees.tree import NO_BRANCH


def tree_sql(outline: Outline, index: int = 0) -> str:
    """Return nested CASE expressions that give the class as text, or NULL where a row spreads."""
    model, node, branches = outline.model, outline.nodes[index], outline.branches(index)
    own = literal(model.classes[node.prediction])
    if not branches:
        return own
    answers = [tree_sql(outline, child) for child, _ in branches]
    tests = [test.guarded_sql for _, test in branches]
    if node.missing == NO_BRANCH:
        feature = model.features[node.feature]
        if feature.kind != "number":
            tests.append(f"{operand(feature, guard_nan=True)} is not null")
            answers.append(own)
        answers.append("null")
    *answers, otherwise = answers
    cases = [
        f"when {test} then {answer}"
        for test, answer in zip(tests, answers, strict=False)
        if answer != otherwise
    ]
    return f"case {' '.join(cases)} else {otherwise} end" if cases else otherwise
