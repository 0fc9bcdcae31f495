"""XGBoost's gradient-boosted trees."""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field
from pydantic_core import from_json

from duckgrove.errors import GroveError
from duckgrove.udf.arrays import Array, Flags, Floats, Ints
from duckgrove.udf.learners.encoding import VALUE
from duckgrove.udf.learners.ensemble import Ensemble, Tree, tree_arrays
from duckgrove.udf.learners.learner import Encoded, RegressionOptions, SeededOptions
from duckgrove.udf.stopping import check

# A round grows a tree for each class, so many classes get fewer, longer steps.
_USUAL_TREES = 6_000
# The library holds a gradient for every row and class.
_MOST_GRADIENTS = 100_000_000
_ROWS_WORTH_THREADS = 20_000


class BoostingOptions(SeededOptions):
    n_estimators: int | None = Field(None, ge=1, le=10_000, description="The number of rounds.")
    learning_rate: float | None = Field(None, gt=0, le=1, description="The weight of each round.")
    max_depth: int = Field(6, ge=1, le=16, description="The most tests on a path.")
    subsample: float = Field(0.8, gt=0, le=1, description="The share of the rows in each round.")


class BoostingRegressionOptions(BoostingOptions, RegressionOptions):
    pass


class Boosting(Ensemble):
    options: ClassVar[type[BoostingOptions]] = BoostingOptions

    def learn(self, examples: Encoded, options: BoostingOptions) -> dict[str, Array]:
        width, classes = examples.inputs.shape[1], len(examples.classes)
        if classes == 1:
            return tree_arrays([]) | {"gains": np.zeros(width)}
        saved = from_json(boost(examples, options).save_raw("json"))
        model = saved["learner"]["gradient_booster"]["model"]
        # Two classes share one tree, which gives the second one's logit.
        outputs = [1 if classes == 2 else output for output in model["tree_info"]]
        firsts, _ = _library_columns(examples.columns)
        trees = zip(model["trees"], outputs, strict=True)
        arrays = tree_arrays([_plain(tree, output, firsts) for tree, output in trees])
        tested = arrays["nodes"]["feature"]
        gains = np.concatenate([tree["loss_changes"] for tree in model["trees"]])
        return arrays | {"gains": np.bincount(tested[tested >= 0], gains[tested >= 0], width)}


class RegressionBoosting(Boosting):
    options = BoostingRegressionOptions


def boost(examples: Encoded, options: BoostingOptions) -> Any:
    """Return the library's booster. Its margins start at zero."""
    import xgboost

    count, classes = len(examples.target), len(examples.classes)
    if count * classes > _MOST_GRADIENTS:
        raise GroveError(
            f"'xgboost' takes up to {_MOST_GRADIENTS:,} rows times classes, and this is "
            f"{count:,} times {classes:,}. Train on a sample, or use 'random_forest'."
        )
    # Many rounds overfit a short table.
    usual_rounds = max(20, min(300, max(60, count // 10), _USUAL_TREES // max(1, classes)))
    rounds = options.n_estimators or usual_rounds
    threads = examples.threads if count >= _ROWS_WORTH_THREADS else 1
    settings: dict[str, Any] = {
        "eta": options.learning_rate or min(0.3, max(0.1, 6 / rounds)),
        "max_depth": options.max_depth,
        "subsample": options.subsample,
        "seed": options.seed,
        "nthread": threads,
        # A row weighs about 1 / classes, so the usual 1 would forbid most tests on few rows.
        "min_child_weight": 1 / max(1, classes),
        "base_score": 0.5 if classes == 2 else 0,
        # Every test on a category then singles out one, as a test on its flag would.
        "max_cat_to_onehot": len(examples.columns) + 2,
    }
    if classes > 2:
        settings |= {"objective": "multi:softprob", "num_class": classes}
    else:
        settings["objective"] = "binary:logistic" if classes else "reg:squarederror"
    # Some of the library's loops ignore `nthread`, and their idle threads spin.
    with xgboost.config_context(nthread=threads):
        rows = xgboost.QuantileDMatrix(
            library_inputs(examples.inputs, examples.columns),
            examples.target,
            nthread=threads,
            feature_types=np.where(_library_columns(examples.columns)[1], "c", "q").tolist(),
            enable_categorical=True,
        )
        booster = xgboost.Booster(settings, [rows])
        for step in range(rounds):
            check(examples.stop)
            booster.update(rows, step)
    return booster


def library_inputs(matrix: Floats, columns: Array) -> Array:
    """Replace each full set of flags by the place of the raised one, which is quicker to learn."""
    firsts, is_set = _library_columns(columns)
    inputs, ends = matrix.take(firsts, axis=1).astype(np.float32), [*firsts[1:], len(columns)]
    for place in np.flatnonzero(is_set):
        inputs[:, place] = matrix[:, firsts[place] : ends[place]].argmax(axis=1)
    return inputs


def _library_columns(columns: Array) -> tuple[Ints, Flags]:
    """Return where each starts among the encoded columns, and whether it is a full set of flags.

    If a feature has nothing but flags, each training row raises exactly one of them.
    """
    feature = columns["feature"]
    is_in_set = np.bincount(feature, columns["level"] == VALUE)[feature] == 0
    firsts = np.flatnonzero(~is_in_set | (np.diff(feature, prepend=-1) != 0))
    return firsts, is_in_set[firsts]


def _plain(tree: dict[str, Any], output: int, firsts: Ints) -> Tree:
    left, column = np.array(tree["left_children"]), firsts.take(tree["split_indices"], mode="clip")
    # A leaf keeps its value where a test keeps its bound, and the library goes left below that.
    bounds = np.array(tree["split_conditions"], np.float32)
    # The one category of a test goes right, as its raised flag does.
    on_flags = np.array(tree["categories_nodes"], int)
    column[on_flags] += np.array(tree["categories"], int)
    bounds[on_flags] = 1
    leaves = (left < 0).nonzero()[0]
    return Tree(
        column,
        np.nextafter(bounds, -np.inf),
        left,
        tree["right_children"],
        tree["default_left"],
        leaves,
        np.full(len(leaves), output),
        bounds[leaves],
    )


CLASSIFIER, REGRESSOR = Boosting(), RegressionBoosting()
