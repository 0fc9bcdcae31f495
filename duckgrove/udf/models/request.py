"""The arguments of a training call, checked once at bind time and handed on as JSON."""

from typing import Any, Literal

from pydantic import BaseModel

from duckgrove.errors import GroveError, unknown
from duckgrove.udf import planning
from duckgrove.udf.models.algorithm import REGISTRY, Algorithm, TrainingOptions, find_algorithm
from duckgrove.udf.options import parse_options

MOST_FOLDS = 1_000
_DEFAULT_ALGORITHMS = {"classifier": "c50", "regressor": "random_forest"}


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

    def setting_aside(self, column: str | None) -> "Request":
        """Make a column that splits the rows no feature, unless `features` lists it."""
        if column is not None and column.lower() == self.target.lower():
            raise GroveError(f"The column that splits the rows cannot be the target, '{column}'.")
        if column is None or self.features:
            return self
        return self.model_copy(update={"exclude": [*self.exclude, column]})

    def learner(self) -> tuple[Algorithm, TrainingOptions]:
        algorithm = find_algorithm(self.task, self.algorithm)
        return algorithm, algorithm.options(**self.options)

    def needed_columns(self, *also: str | None) -> str:
        """Return a star expression that keeps unused columns from crossing to Python."""
        needed = [self.target, *self.group_by, *self.learner()[1].side_columns().values()]
        needed += filter(None, also)
        if self.features:
            return planning.columns_among([*needed, *self.features])
        unused = [name for name in self.exclude if name.lower() not in map(str.lower, needed)]
        return planning.columns_except(unused) if unused else "*"


class Validation(BaseModel):
    """A call of `cross_validate`. It has a request for each task that the call could mean."""

    requests: list[Request]
    folds: int
    method: str | None
    order_by: str | None
    fold_by: str | None
    seed: int

    @classmethod
    def from_arguments(cls, arguments: dict[str, Any]) -> "Validation":
        order_by, fold_by, method = (
            None if arguments[name] is None else planning.name(name, arguments[name], meaning)
            for name, meaning in [
                ("order_by", "a column"),
                ("fold_by", "a column"),
                ("method", "a method"),
            ]
        )
        method, methods = method and method.lower(), ("stratified", "random", "time")
        if method not in (None, *methods):
            raise unknown("method", str(method), methods)
        if method == "time" and not order_by:
            raise GroveError("Folds in time order need `order_by`, the column of times.")
        if sum(map(bool, [order_by, fold_by, method and method != "time"])) > 1:
            raise GroveError("Give only one of `method`, `order_by` and `fold_by`.")
        return cls(
            requests=[r.setting_aside(order_by or fold_by) for r in _possible_requests(arguments)],
            folds=planning.whole_number("folds", arguments["folds"], 2, MOST_FOLDS),
            method=method,
            order_by=order_by,
            fold_by=fold_by,
            seed=planning.whole_number("seed", arguments["seed"], 0, 2**31 - 1),
        )


def _possible_requests(arguments: dict[str, Any]) -> list[Request]:
    given = arguments["algorithm"]
    name = None if given is None else planning.name("algorithm", given, "an algorithm").lower()
    tasks = [task for task, names in REGISTRY.items() if name is None or name in names]
    if arguments["task"] is not None:
        task = planning.name("task", arguments["task"], "a task").lower()
        if task not in REGISTRY:
            raise unknown("task", task, REGISTRY)
        tasks = [task]
    if not tasks:
        raise unknown("algorithm", str(name), REGISTRY["classifier"] | REGISTRY["regressor"])
    requests, refusals = [], []
    for task in tasks:
        chosen = {"task": task, "algorithm": name or _DEFAULT_ALGORITHMS[task]}
        try:
            requests.append(Request.from_arguments(arguments | chosen))
        except GroveError as refusal:
            refusals.append(refusal)
    if not requests:
        raise refusals[0 if name is None else -1]
    return requests
