"""What an algorithm provides, and the registry of algorithms."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeAlias

from pydantic import Field

from duckgrove.errors import GroveError, unknown
from duckgrove.udf.arrays import Array, Flags, Floats, Ints
from duckgrove.udf.memory import require_room
from duckgrove.udf.models.model import Feature, Model
from duckgrove.udf.options import Options

if TYPE_CHECKING:
    from duckgrove.udf.models.request import Request
    from duckgrove.udf.models.training import Trainer
    from duckgrove.udf.rows import Rows

# A new algorithm is a module that defines ALGORITHM, and a line here. A module that serves both
# tasks names each one after a colon.
REGISTRY = {
    "classifier": {
        "c50": "trees.c50.classifier",
        "id3": "trees.id3",
        "random_forest": "learners.forest:CLASSIFIER",
        "xgboost": "learners.boosting:CLASSIFIER",
        "mlp": "learners.network",
        "ftrl": "ftrl.classifier",
    },
    "regressor": {
        "random_forest": "learners.forest:REGRESSOR",
        "ridge": "learners.ridge",
        "svm": "learners.svm",
        "xgboost": "learners.boosting:REGRESSOR",
    },
}

NO_RULE = 0
SEVERAL_BRANCHES = -1
UNCOVERED = -2
UNSEEN = float("-inf")

Record: TypeAlias = dict[str, Any]


class TrainingOptions(Options):
    categorical: list[str] = Field(
        [], description="Numbers or enums to treat as unordered categories, such as a region code."
    )

    def side_columns(self) -> dict[str, str]:
        """Return the columns that options name, by option. They are no features."""
        return {}

    def check_classes(self, classes: Sequence[str]) -> None:
        """Refuse options that name a class which the whole table lacks."""


@dataclass(frozen=True)
class Examples:
    """One group's training rows.

    `inputs` is rows by features: a number, or a category's code, with NaN where it is missing.
    `target` is a class's code, or a number. `side` holds the options' columns, as numbers. Long
    work polls `stop`.
    """

    inputs: Floats
    target: Array
    features: tuple[Feature, ...]
    classes: tuple[str, ...]
    side: dict[str, Floats]
    threads: int
    stop: Flags

    def in_canonical_order(self) -> "Examples":
        """Return the rows in an order set by their content, for seeded work and float sums."""
        from duckgrove.udf.models.ordering import canonical_order

        require_room(self.inputs.nbytes)
        order = canonical_order([self.inputs, self.target, *self.side.values()])
        side = {option: values[order] for option, values in self.side.items()}
        inputs = self.inputs.take(order, axis=0)
        return replace(self, inputs=inputs, target=self.target[order], side=side)


class Scores(NamedTuple):
    """For each row: a value per class (or one number), the class chosen, and the rule behind it."""

    values: Floats
    choice: Ints
    rule: Ints


# Takes inputs as in `Examples`, with UNSEEN for a new category, and the model for each row.
Scorer: TypeAlias = Callable[[Floats, Ints], Scores]


class Algorithm:
    """Arrays in, arrays out. An algorithm overrides the explanations that it can give."""

    options: ClassVar[type[TrainingOptions]]
    has_rules: ClassVar[bool] = False
    # Whether even one chunk of rows is worth sharing among threads.
    is_slow_to_score: ClassVar[bool] = False

    def trainer(self, rows: "Rows", request: "Request", threads: int, stop: Flags) -> "Trainer":
        """Make a table ready for `fit`. An algorithm that learns online reads it its own way."""
        from duckgrove.udf.models.training import Trainer

        return Trainer(rows, request, threads, stop)

    def fit(self, examples: Examples, options: Any) -> dict[str, Array]:
        """Learn a model. The order of the rows must not matter."""
        raise NotImplementedError

    def scorer(self, models: Sequence[Model]) -> Scorer:
        """Prepare to score rows by any of these models, refusing arrays that are damaged."""
        raise NotImplementedError

    def importance(self, model: Model) -> Floats:
        """Return a weight for each feature, on any scale."""
        raise NotImplementedError

    def notes(self, model: Model, rows: int) -> list[str]:
        """Return what the user should know of a model just fitted on this many rows."""
        return []

    def rules(self, model: Model) -> Iterable[Record]:
        raise GroveError(f"A model of '{model.algorithm}' has no rules. Try `importance`.")

    def tree_nodes(self, model: Model) -> Iterable[Record]:
        raise GroveError(f"A model of '{model.algorithm}' has no tree. Try `importance`.")

    def sql(self, model: Model) -> str:
        """Return an expression for the prediction: a number, or a class as text."""
        raise GroveError(f"A model of '{model.algorithm}' has no SQL form. Use `predict`.")


def find_algorithm(task: str, name: str) -> Algorithm:
    """Import an algorithm on first use."""
    if name not in REGISTRY[task]:
        for other in (other for other, names in REGISTRY.items() if name in names):
            raise GroveError(f"'{name}' is a {other}, not a {task}. Use `train_{other}`.")
        raise unknown("algorithm", name, REGISTRY[task])
    module, _, attribute = REGISTRY[task][name].partition(":")
    return getattr(import_module(f"duckgrove.udf.{module}"), attribute or "ALGORITHM")
