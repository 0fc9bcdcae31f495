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
        gains, trees = np.zeros(examples.inputs.shape[1]), []
        if len(examples.classes) != 1:
            saved = json.loads(boost(examples, options).save_raw("json"))
            model = saved["learner"]["gradient_booster"]["model"]
            for tree, output in zip(model["trees"], model["tree_info"], strict=True):
                # Two classes share one tree, which gives the second one's logit.
                trees.append(_plain(tree, 1 if len(examples.classes) == 2 else output))
                is_test = trees[-1].nodes["feature"] >= 0
                gained = np.array(tree["loss_changes"])[is_test]
                np.add.at(gains, trees[-1].nodes["feature"][is_test], gained)
        return tree_arrays(trees) | {"gains": gains}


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
    rows = xgboost.QuantileDMatrix(
        examples.inputs.astype(np.float32), examples.target, nthread=threads
    )

    class Stopping(xgboost.callback.TrainingCallback):
        def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
            check(examples.stop)
            return False

    return xgboost.train(settings, rows, rounds, verbose_eval=False, callbacks=[Stopping()])


def _plain(tree: dict[str, Any], output: int) -> Tree:
    left, right = np.array(tree["left_children"]), np.array(tree["right_children"])
    # A leaf keeps its value where a test keeps its bound, and the library goes left below that.
    bounds = np.array(tree["split_conditions"], np.float32)
    leaves = np.flatnonzero(left < 0)
    tests = (
        tree["split_indices"],
        np.nextafter(bounds, -np.inf),
        left,
        right,
        tree["default_left"],
    )
    return Tree.of(*tests, leaves, output, bounds[leaves])


CLASSIFIER, REGRESSOR = Boosting(), RegressionBoosting()
