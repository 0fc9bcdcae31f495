"""The power application's sources and settings."""

from typing import Literal

from pydantic import Field

from duckgrove.pipelines.application import Application, ApplicationSettings, Column, Source


class PowerSettings(ApplicationSettings):
    """`[power]` in duckgrove.toml."""

    payment_days: int = Field(
        default=30, ge=0, le=3650, description="Days allowed for paying a bill with no due date."
    )
    max_months_covered: int = Field(
        default=36,
        ge=1,
        le=120,
        description="A bill that claims more months than this is taken to be mistyped.",
    )
    label: Literal["auto", "class", "arrears", "consumption_band"] = Field(
        default="auto",
        description="What rules predict. 'auto' is the customers' 'class' where there are two or "
        "more, else 'arrears' where there are payments, else next year's 'consumption_band'.",
    )
    arrears_months: int = Field(
        default=6, ge=1, le=24, description="How many months ahead arrears are predicted."
    )
    grace_days: int = Field(
        default=7, ge=0, le=365, description="A bill is late if unpaid this long after it is due."
    )
    max_rules: int | None = Field(
        default=None,
        ge=2,
        description="The most rules to publish. By default 20, or three a class if that is more.",
    )
    ignore_attributes: list[str] = Field(
        default=[], description="Columns of the customers or bills that rules must not use."
    )
    code_attributes: list[str] = Field(
        default=[], description="Further columns whose numbers are codes and not quantities."
    )
    learning_customers: int = Field(
        default=100_000,
        ge=10,
        description="The most customers that the rules learn from, and the most held out.",
    )
    comparison_customers: int = Field(
        default=10_000, ge=10, description="The most customers that compared models learn from."
    )


_CUSTOMER_ID = Column("customer_id", "id", "The customer's account.")

APPLICATION = Application(
    name="power",
    sources=(
        Source(
            "power_customers",
            "Electricity customers, one a row.",
            (
                _CUSTOMER_ID,
                Column("region_id", "id", "The customer's region.", required=False),
                Column("tariff_id", "id", "The customer's tariff.", required=False),
                Column("class", "id", "The class that the utility assigned.", required=False),
            ),
            keeps_extra=True,
            is_personal=True,
        ),
        Source(
            "power_sales",
            "Electricity bills, one row for each meter billed.",
            (
                _CUSTOMER_ID,
                Column("billed_on", "date", "The bill's date."),
                Column("kwh", "number", "Electricity billed, in kWh; negative for a correction."),
                Column("amount", "money", "Money billed; negative for a credit.", required=False),
                Column("tariff_id", "id", "The tariff billed.", required=False),
                Column("meter_id", "id", "The meter read.", required=False),
                Column("months_covered", "number", "Months that the bill covers.", required=False),
                Column("due_on", "date", "The last day for paying.", required=False),
            ),
            keeps_extra=True,
            is_personal=True,
        ),
        Source(
            "power_payments",
            "Payments received.",
            (
                _CUSTOMER_ID,
                Column("paid_on", "date", "The day of payment."),
                Column("amount", "money", "Money received; negative for a refund."),
            ),
            required=False,
        ),
        Source(
            "tariffs",
            "Names and attributes of tariffs.",
            (
                Column("tariff_id", "id", "The tariff's code."),
                Column("name", "text", "The tariff's name.", required=False),
            ),
            required=False,
            keeps_extra=True,
        ),
        Source(
            "regions",
            "Names and attributes of regions.",
            (
                Column("region_id", "id", "The region's code."),
                Column("name", "text", "The region's name.", required=False),
            ),
            required=False,
            keeps_extra=True,
        ),
    ),
    settings=PowerSettings,
    last_activity="""
        select greatest(
            (select max(billed_on) from {{ source('power_sales') }}),
            (select max(paid_on) from {{ source('power_payments') }})
        )
    """,
    history=("results.power_classes",),
    next_steps=(
        "results.power_model_status",
        "results.power_rules",
        "results.power_classes",
        "results.arrears_worklist",
    ),
)
