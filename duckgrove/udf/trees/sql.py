"""A tree as one SQL expression."""

from duckgrove.udf.models.model import Model
from duckgrove.udf.quoting import literal
from duckgrove.udf.trees.conditions import branch_tests
from duckgrove.udf.trees.tree import Tree


def tree_sql(model: Model, tree: Tree, index: int = 0) -> str:
    """Return nested CASE expressions that give the predicted class as text."""
    children = tree.children(index)
    if not children:
        return literal(model.classes[tree.nodes["prediction"][index]])
    *answers, otherwise = (tree_sql(model, tree, child) for child in children)
    tests = branch_tests(tree, index, model.features)
    cases = [
        f"when {test.sql(guard_nan=True)} then {answer}"
        for test, answer in zip(tests, answers, strict=False)
        if answer != otherwise
    ]
    return f"case {' '.join(cases)} else {otherwise} end" if cases else otherwise
