"""The arguments of `train_recommender`, checked at bind time and handed on as JSON."""

from typing import Any, Literal, Self

from pydantic import BaseModel, Field, model_validator

from duckgrove.errors import GroveError, unknown
from duckgrove.udf import planning
from duckgrove.udf.options import Options, parse_options

Member = Literal["item_cf", "ease", "lfm", "popular"]
_SGD_ONLY = ("learning_rate", "negatives")
_TAKEN_NAMES = ("rank", "score", "reason", "similar_item")


class RatingOptions(Options):
    scale: tuple[float, float] | None = Field(None, description="The worst and best rating.")
    time: str | None = Field(None, description="The column that says when a rating was given.")
    half_life: float | None = Field(
        None, gt=0, description="The age that halves a rating's weight."
    )

    @model_validator(mode="after")
    def _check_ratings(self) -> Self:
        if self.scale and self.scale[0] >= self.scale[1]:
            raise ValueError("Option 'scale' lists the worst rating and then the best: [1, 5].")
        if self.half_life and not self.time:
            raise ValueError("Option 'half_life' needs option 'time', the column of times.")
        return self


class NeighbourOptions(RatingOptions):
    neighbours: int | None = Field(
        None, ge=1, le=10_000, description="The similar items kept for each."
    )


class FactorOptions(RatingOptions):
    solver: Literal["als", "sgd"] | None = Field(None, description="How factors are fitted.")
    factors: int | None = Field(None, ge=1, le=512, description="Numbers for each person and item.")
    penalty: float | None = Field(None, ge=0, le=1e9, description="The penalty on squared factors.")
    epochs: int | None = Field(None, ge=1, le=1_000, description="Passes over the rows.")
    learning_rate: float | None = Field(None, gt=0, description="SGD's first step.")
    negatives: int | None = Field(None, ge=0, le=50, description="Items drawn as 0 for each like.")
    seed: int = Field(0, ge=0, lt=2**31, description="Starts the random numbers.")

    @model_validator(mode="after")
    def _check_solver(self) -> Self:
        for name in _SGD_ONLY:
            if self.solver == "als" and getattr(self, name) is not None:
                raise ValueError(f"Option '{name}' belongs to the solver 'sgd', not 'als'.")
        return self

    @property
    def is_sgd(self) -> bool:
        return self.solver == "sgd" or any(getattr(self, name) is not None for name in _SGD_ONLY)


class BlendOptions(NeighbourOptions, FactorOptions):
    members: list[Member] | None = Field(None, min_length=1, description="The members to try.")
    method: Literal["tuned", "paper"] = Field("tuned", description="How members are blended.")
    item_cf_weight: float | None = Field(None, ge=0, le=1, description="The paper's fixed weight.")

    @model_validator(mode="after")
    def _check_method(self) -> Self:
        if self.method == "paper" and self.members:
            raise ValueError("The paper's blend has its own members. Leave out option 'members'.")
        if self.method != "paper" and self.item_cf_weight is not None:
            raise ValueError("Option 'item_cf_weight' needs {method: 'paper'}.")
        return self

    @property
    def is_sgd(self) -> bool:
        return super().is_sgd or (self.method == "paper" and self.solver is None)


ALGORITHMS: dict[str, type[RatingOptions]] = {
    "blend": BlendOptions,
    "item_cf": NeighbourOptions,
    "lfm": FactorOptions,
    "popular": RatingOptions,
}


class Request(BaseModel):
    algorithm: str
    person: str
    item: str
    rating: str | None
    options: dict[str, Any]

    @classmethod
    def from_arguments(cls, arguments: dict[str, Any]) -> "Request":
        algorithm = planning.name("algorithm", arguments["algorithm"], "an algorithm").lower()
        if algorithm not in ALGORITHMS:
            raise unknown("algorithm", algorithm, ALGORITHMS)
        options, rating = (
            parse_options(ALGORITHMS[algorithm], arguments["options"]),
            arguments["rating"],
        )
        request = cls(
            algorithm=algorithm,
            person=planning.name("person", arguments["person"]),
            item=planning.name("item", arguments["item"]),
            rating=None if rating is None else planning.name("rating", rating),
            options=options.model_dump(mode="json"),
        )
        columns = [name.lower() for name in request.columns()]
        if len(set(columns)) < len(columns):
            raise GroveError("The person, item, rating and time must be different columns.")
        planning.refuse_taken([request.person, request.item], _TAKEN_NAMES)
        if options.scale and rating is None:
            raise GroveError("Option 'scale' needs `rating`, the column of ratings.")
        return request

    def columns(self) -> list[str]:
        return [
            name for name in (self.person, self.item, self.rating, self.options["time"]) if name
        ]
