"""C5.0's options."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from pydantic import Field, field_validator

from duckgrove.errors import unknown
from duckgrove.udf.arrays import Floats
from duckgrove.udf.models.algorithm import TrainingOptions
from duckgrove.udf.options import Options


class Cost(Options):
    """What it costs to predict one class for a row of another. Classes are named as text."""

    actual: str
    predicted: str
    cost: float = Field(gt=0)

    @field_validator("actual", "predicted", mode="before")
    @classmethod
    def _as_text(cls, label: Any) -> Any:
        if isinstance(label, bool):
            return str(label).lower()
        return None if label is None else str(label)


class C50Options(TrainingOptions):
    rules: bool = Field(False, description="Make a set of voting rules instead of a tree.")
    trials: int = Field(1, ge=1, le=100, description="How many boosted models vote.")
    criterion: Literal["entropy", "log_free"] = Field(
        "entropy", description="`log_free` is the power paper's approximation of entropy."
    )
    min_cases: int = Field(2, ge=1, description="The rows that two branches of a test must hold.")
    cf: float = Field(0.25, gt=0, le=1, description="The confidence factor: lower prunes more.")
    global_pruning: bool = Field(True, description="Prune the whole tree after its parts.")
    winnow: bool = Field(False, description="First drop the features that do not help.")
    weights: str | None = Field(None, description="A column of case weights.")
    costs: list[Cost] = Field([], description="Errors that cost other than 1.")

    @field_validator("costs")
    @classmethod
    def _each_error_once(cls, costs: list[Cost]) -> list[Cost]:
        pairs = [(cost.actual, cost.predicted) for cost in costs]
        if any(actual == predicted for actual, predicted in pairs):
            raise ValueError("A right answer costs nothing, so list only errors")
        if len(set(pairs)) < len(pairs):
            raise ValueError("An error is listed twice")
        return costs

    def side_columns(self) -> dict[str, str]:
        return {} if self.weights is None else {"weights": self.weights}

    def check_classes(self, classes: Sequence[str]) -> None:
        for cost in self.costs:
            for label in (cost.actual, cost.predicted):
                if label not in classes:
                    raise unknown("class", label, classes)

    def cost_matrix(self, classes: Sequence[str]) -> Floats | None:
        """Return costs by predicted class, then actual class, or None if every error costs 1."""
        if not self.costs:
            return None
        matrix = 1 - np.eye(len(classes))
        for cost in self.costs:
            if cost.actual in classes and cost.predicted in classes:
                matrix[classes.index(cost.predicted), classes.index(cost.actual)] = cost.cost
        return None if (matrix + np.eye(len(classes)) == 1).all() else matrix
