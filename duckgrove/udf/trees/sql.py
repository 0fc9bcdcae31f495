"""A tree as one SQL expression."""

from duckgrove.udf.models.model import Model
from duckgrove.udf.quoting import literal
from duckgrove.udf.trees.conditions import branch_tests, operand
from duckgrove.udf.trees.tree import NO_BRANCH, Tree


def tree_sql(model: Model, tree: Tree, index: int = 0) -> str:
    """Return nested CASE expressions that give the class as text, or NULL where a row spreads."""
    node, children = tree.nodes[index], tree.children(index)
    own = literal(model.classes[node["prediction"]])
    if not children:
        return own
    answers = [tree_sql(model, tree, child) for child in children]
    tests = [test.sql(guard_nan=True) for test in branch_tests(tree, index, model.features)]
    if node["missing"] == NO_BRANCH:
        feature = model.features[node["feature"]]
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
