"""The arguments of a training call, checked once at bind time and handed on as JSON."""

from typing import Any, Literal

from pydantic import BaseModel

from duckgrove.errors import GroveError
from duckgrove.udf import planning
from duckgrove.udf.models.algorithm import Algorithm, TrainingOptions, find_algorithm
from duckgrove.udf.options import parse_options


class Request(BaseModel):
    task: Literal["classifier", "regressor"]
    algorithm: str
    target: str
    features: list[str]
    exclude: list[str]
    group_by: list[str]
    options: dict[str, Any]

    @classmethod
    def from_arguments(cls, arguments: dict[str, Any]) -> "Request":
        task = arguments["task"]
        name = planning.name("algorithm", arguments["algorithm"], "an algorithm").lower()
        options = parse_options(find_algorithm(task, name).options, arguments["options"])
        request = cls(
            task=task,
            algorithm=name,
            target=planning.name("target", arguments["target"]),
            features=planning.names("features", arguments["features"]),
            exclude=planning.names("exclude", arguments["exclude"]),
            group_by=planning.names("group_by", arguments["group_by"]),
            options=options.model_dump(mode="json"),
        )
        if arguments["features"] == []:
            raise GroveError("`features` is empty. Leave it out to use every other column.")
        for argument in ("features", "group_by"):
            if request.target.lower() in map(str.lower, getattr(request, argument)):
                raise GroveError(f"The target '{request.target}' cannot be in `{argument}` too.")
        return request

    def learner(self) -> tuple[Algorithm, TrainingOptions]:
        algorithm = find_algorithm(self.task, self.algorithm)
        return algorithm, algorithm.options(**self.options)

    def needed_columns(self) -> str:
        """Return a star expression that keeps unused columns from crossing to Python."""
        needed = [self.target, *self.group_by, *self.learner()[1].side_columns().values()]
        if self.features:
            return planning.columns_among([*needed, *self.features])
        unused = [name for name in self.exclude if name.lower() not in map(str.lower, needed)]
        return planning.columns_except(unused) if unused else "*"
