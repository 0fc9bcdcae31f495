"""The revenue application's sources and settings."""

import re
from typing import Literal

from pydantic import Field, ValidationInfo, field_validator

from duckgrove.errors import unknown
from duckgrove.pipelines.application import Application, ApplicationSettings, Column, Source

Vocabulary = dict[str, list[str]]

GENDERS: Vocabulary = {
    "male": ["m", "man", "boy", "男", "男性", "男生"],
    "female": ["f", "woman", "girl", "女", "女性", "女生"],
}
YES_NO: Vocabulary = {
    "yes": ["y", "true", "t", "1", "是", "有", "√"],
    "no": ["n", "false", "f", "0", "否", "不是", "无", "×"],
}
STOCK_CATEGORIES: Vocabulary = {
    "vegetables": ["vegetable", "veg", "蔬菜", "蔬菜类"],
    "non_staple": ["non-staple food", "non-staple foods", "副食", "副食品", "副食类"],
    "eggs": ["egg", "蛋", "蛋类", "鸡蛋", "禽蛋"],
    "meat": ["meats", "肉", "肉类", "肉禽"],
    "seafood": ["fish", "海鲜", "海鲜类", "水产", "水产品", "水产类", "海产品"],
    "soy_products": ["soy", "soy product", "tofu", "豆制品", "豆制品类"],
    "grain_and_oil": ["grains and oils", "grain", "oil", "粮油", "粮油类", "米面油"],
    "seasoning": ["seasonings", "condiments", "spices", "调料", "调味品", "调味料", "调料类"],
    "drinks": ["drink", "beverages", "饮料", "饮品", "酒水", "饮料类"],
    "fruit": ["fruits", "水果", "水果类"],
    "other": ["其他", "其它"],
}


class RevenueSettings(ApplicationSettings):
    """`[revenue]` in duckgrove.toml."""

    country: str | None = Field(
        default=None, description="A code such as CN or DE, for the public holidays."
    )
    horizon_days: int = Field(default=14, ge=1, le=90, description="How many days are forecast.")
    coverage: float = Field(
        default=0.8,
        ge=0.5,
        le=0.99,
        description="The share of days that should fall between lower and upper. A higher one "
        "widens the purchase plan's safety margin.",
    )
    method: Literal[
        "blend", "gaussian_process", "xgboost", "tuned_forest", "ridge", "svm", "same_weekday"
    ] = Field(default="blend", description="The method of the published forecast.")
    last_day: Literal["auto", "complete", "partial"] = Field(
        default="auto",
        description="Whether the last day of sales is 'complete', or 'partial' and so not learned "
        "from. 'auto' compares it with the weeks before.",
    )
    dormant_days: int = Field(
        default=28,
        ge=1,
        description="An outlet is dormant after this many days without a sale, not counting the "
        "calendar's closures.",
    )
    share_weeks: int = Field(
        default=4, ge=1, le=104, description="The trading weeks that give each stock share."
    )
    ignore_attributes: list[str] = Field(
        default=[], description="Weather or calendar columns that forecasts must not use."
    )
    backtest_origins: int = Field(
        default=4, ge=1, le=104, description="How many past forecasts are made again and scored."
    )
    backtest_outlets: int = Field(
        default=20, ge=1, description="How many outlets are backtested, the largest first."
    )
    comparison_outlets: int = Field(
        default=1, ge=1, description="How many of those the models are compared and searched on."
    )
    search_days: int = Field(
        default=365, ge=60, description="The latest open days that the paper's protocol uses."
    )
    search_trees: int = Field(
        default=120,
        ge=30,
        le=3000,
        description="The largest forest in the search's coarse grid. The paper's is 390.",
    )
    genders: Vocabulary = Field(
        default=GENDERS, description="Words for each gender. Yours are added to these."
    )
    yes_no: Vocabulary = Field(
        default=YES_NO,
        description="Words for yes and no in the calendar. Yours are added to these.",
    )
    stock_categories: Vocabulary = Field(
        default=STOCK_CATEGORIES,
        description="Words for each stock category. Yours are added to these.",
    )

    @field_validator("country")
    @classmethod
    def _is_a_code(cls, country: str | None) -> str | None:
        if country is not None and not re.fullmatch(r"[A-Za-z]{2,3}(-.+)?", country):
            raise ValueError(f"give a code such as CN, or DE-SH for a region, not {country!r}")
        return country

    @field_validator("genders", "yes_no", "stock_categories")
    @classmethod
    def _add_to_defaults(cls, given: Vocabulary, info: ValidationInfo) -> Vocabulary:
        """Keep the default words, except those to which the user gives another meaning."""
        defaults: Vocabulary = cls.model_fields[str(info.field_name)].default
        claimed: dict[str, str] = {}
        for meaning, words in given.items():
            if meaning not in defaults:
                raise ValueError(str(unknown("name", meaning, defaults)))
            for word in words:
                other = claimed.setdefault(word.strip().lower(), meaning)
                if other != meaning:
                    raise ValueError(f"{word!r} is listed under both {other} and {meaning}")
        return {
            meaning: given.get(meaning, []) + [word for word in words if word not in claimed]
            for meaning, words in defaults.items()
        }


# Coded words are of kind 'id', so that a spreadsheet's 1.0 is the word '1'.
APPLICATION = Application(
    name="revenue",
    sources=(
        Source(
            "sales",
            "Payments, one a row. Daily totals work too.",
            (
                Column("paid_at", "timestamp", "When the payment was made; a date is enough."),
                Column("amount", "money", "Money taken; negative for a refund."),
                Column("outlet", "id", "The canteen, shop or till.", required=False),
                Column("card_id", "id", "The card that paid.", required=False),
                Column("gender", "id", "The card holder's gender.", required=False),
            ),
        ),
        Source(
            "weather",
            "The weather by day, past and forecast.",
            (
                Column("day", "date", "The calendar day."),
                Column("condition", "text", "The sky, such as 晴 or 晴/多云.", required=False),
                Column("high", "text", "The highest temperature, or both: 7℃/-7℃.", required=False),
                Column("low", "text", "The lowest temperature.", required=False),
            ),
            required=False,
            keeps_extra=True,
        ),
        Source(
            "stock_issues",
            "Stock issued from the store to the kitchens.",
            (
                Column("day", "date", "The calendar day."),
                Column("category", "id", "The stock category, such as meat or 肉类."),
                Column("amount", "money", "The stock's value; negative for a return."),
                Column("outlet", "id", "The outlet served; blank for all.", required=False),
            ),
            required=False,
        ),
        Source(
            "calendar",
            "Holidays and closures, past and planned.",
            (
                Column("day", "date", "The calendar day."),
                Column("outlet", "id", "The outlet concerned; blank for all.", required=False),
                Column("is_holiday", "id", "Yes on a holiday.", required=False),
                Column("is_open", "id", "No on a day without trading.", required=False),
            ),
            required=False,
            keeps_extra=True,
        ),
    ),
    settings=RevenueSettings,
    last_activity="select max(paid_at)::date from {{ source('sales') }} where amount <> 0",
    history=("results.revenue_forecast",),
    next_steps=(
        "results.revenue_forecast",
        "results.revenue_outlets",
        "results.purchase_plan",
        "marts.daily_revenue",
    ),
)
