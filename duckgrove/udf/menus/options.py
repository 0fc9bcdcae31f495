"""What a call to one of the optimisers asks for."""

from typing import Literal, Self

from pydantic import BaseModel, Field, PositiveFloat, model_validator

from duckgrove.udf.options import Options

MAX_DISHES = 8
MAX_PLANS = 100
MAX_DAYS = 31


class PortionOptions(Options):
    method: Literal["refined", "paper"] = Field(
        "refined", description="`paper` is plain differential evolution, with no refinement."
    )
    min_dishes: int | None = Field(
        None, ge=1, description="Allow plans with as few dishes as this."
    )
    population: int = Field(25, ge=4, le=1000, description="The individuals in a generation.")
    generations: int = Field(80, ge=1, le=10_000, description="The generations in a run.")
    restarts: int = Field(3, ge=1, le=1000, description="How many runs are refined.")
    seed: int = Field(0, ge=0, lt=2**32, description="The seed of the search.")


class MenuOptions(Options):
    method: Literal["anneal", "paper"] = Field(
        "anneal", description="`paper` serves each meal's best dish sets, one a day."
    )
    allowed: str | None = Field(None, description="A table of each group's items and liking.")
    person: str | None = Field(None, description="The column that tells a group's members apart.")
    meal_shares: dict[str, PositiveFloat] = Field({}, description="Each meal's share of energy.")
    required_courses: dict[str, list[str]] = Field({}, description="The courses a meal must have.")
    max_meal_grams: float = Field(450, gt=0, description="The most that a meal may weigh.")
    step: float = Field(10, gt=0, description="Portions are multiples of so many grams.")
    min_dishes: int = Field(2, ge=1, le=MAX_DISHES, description="The fewest dishes in a meal.")
    max_dishes: int = Field(3, ge=1, le=MAX_DISHES, description="The most dishes in a meal.")
    max_repeats: int = Field(2, ge=1, description="How often a dish may be served in all.")
    moves: int = Field(25_000, ge=100, le=10**8, description="The search's steps for each day.")
    seed: int = Field(0, ge=0, lt=2**32, description="The seed of the search.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.min_dishes > self.max_dishes:
            raise ValueError(f"min_dishes is {self.min_dishes}, above max_dishes.")
        return self


class PortionRequest(BaseModel):
    view: Literal["portions", "convergence"]
    group_by: list[str]
    dishes: int
    plans: int
    options: PortionOptions


class WeekRequest(BaseModel):
    view: Literal["pool", "menu"]
    group_by: list[str]
    per_meal: int
    days: int
    options: MenuOptions
