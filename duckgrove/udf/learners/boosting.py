"""XGBoost's gradient-boosted trees."""

import json
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from duckgrove.errors import GroveError
from duckgrove.udf.arrays import Array
from duckgrove.udf.learners.ensemble import Ensemble, Tree, tree_arrays
from duckgrove.udf.learners.learner import RegressionOptions, SeededOptions
from duckgrove.udf.models.algorithm import Examples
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

    def learn(self, examples: Examples, options: BoostingOptions) -> dict[str, Array]:
        width, classes = examples.inputs.shape[1], len(examples.classes)
        if classes == 1:
            return tree_arrays([]) | {"gains": np.zeros(width)}
        saved = json.loads(boost(examples, options).save_raw("json"))
        model = saved["learner"]["gradient_booster"]["model"]
        # Two classes share one tree, which gives the second one's logit.
        outputs = [1 if classes == 2 else output for output in model["tree_info"]]
        arrays = tree_arrays(list(map(_plain, model["trees"], outputs)))
        tested = arrays["nodes"]["feature"]
        gains = np.concatenate([tree["loss_changes"] for tree in model["trees"]])
        return arrays | {"gains": np.bincount(tested[tested >= 0], gains[tested >= 0], width)}


class RegressionBoosting(Boosting):
    options = BoostingRegressionOptions


def boost(examples: Examples, options: BoostingOptions) -> Any:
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
    }
    if classes > 2:
        settings |= {"objective": "multi:softprob", "num_class": classes}
    else:
        settings["objective"] = "binary:logistic" if classes else "reg:squarederror"
    # Some of the library's loops ignore `nthread`, and their idle threads spin.
    with xgboost.config_context(nthread=threads):
        inputs = examples.inputs.astype(np.float32)
        rows = xgboost.QuantileDMatrix(inputs, examples.target, nthread=threads)
        booster = xgboost.Booster(settings, [rows])
        for step in range(rounds):
            check(examples.stop)
            booster.update(rows, step)
    return booster


def _plain(tree: dict[str, Any], output: int) -> Tree:
    left = np.array(tree["left_children"])
    # A leaf keeps its value where a test keeps its bound, and the library goes left below that.
    bounds = np.array(tree["split_conditions"], np.float32)
    leaves = (left < 0).nonzero()[0]
    return Tree(
        tree["split_indices"],
        np.nextafter(bounds, -np.inf),
        left,
        tree["right_children"],
        tree["default_left"],
        leaves,
        np.full(len(leaves), output),
        bounds[leaves],
    )


CLASSIFIER, REGRESSOR = Boosting(), RegressionBoosting()
