"""Retail customers: who matters for each product, and how to share out its supply."""

from typing import Literal

from pydantic import Field

from duckgrove.pipelines.application import Application, ApplicationSettings, Column, Source


class CustomerSettings(ApplicationSettings):
    """The `[customers]` table of duckgrove.toml."""

    periods: Literal["rolling", "calendar_quarters"] = Field(
        "rolling",
        description="'rolling' counts three-month windows back from as_of; or 'calendar_quarters'.",
    )
    learning_periods: int = Field(4, ge=1, description="How many past periods to learn from.")
    label: Literal["auto", "next_band"] = Field(
        "auto",
        description="What rules predict: 'auto' is the customers' category where there is one, "
        "else next period's band; 'next_band' ignores the category.",
    )
    trees_by: Literal["product", "product_group"] = Field(
        "product", description="Grow a tree for each 'product' or each 'product_group'."
    )
    min_buyers: int = Field(
        100, ge=10, description="Customers to learn from that a product needs for its own tree."
    )
    min_support: float = Field(
        0.02, ge=0, lt=1, description="The smallest share of a tree's rows that a branch may hold."
    )
    max_conditions: int = Field(3, ge=1, le=8, description="The most conditions in one rule.")
    ignore_attributes: list[str] = Field(
        [], description="Further columns of the customers file that rules must not use."
    )
    allocation: Literal["best", "expected_amount", "pro_rata"] = Field(
        "best",
        description="Share supply by 'expected_amount', 'pro_rata' to the latest period, or by "
        "whichever did 'best' in the backtest.",
    )
    reserve_share: float | None = Field(
        None,
        ge=0,
        le=1,
        description="The share of supply kept for returning and new buyers. By default, from "
        "each product's history.",
    )
    rural_keywords: list[str] = Field(
        ["村", "乡", "鄉", "农场", "農場", "village", "rural"],
        description="An address with one of these is rural. Tried first.",
    )
    suburban_keywords: list[str] = Field(
        ["郊", "镇", "鎮", "开发区", "開發區", "工业园", "suburb", "outskirts"],
        description="An address with one of these is suburban. Tried second.",
    )
    urban_keywords: list[str] = Field(
        ["区", "區", "市内", "街", "路", "大道", "巷", "downtown", "city", "street", "avenue"],
        description="An address with one of these is urban. Tried last.",
    )
    misleading_place_names: list[str] = Field(
        ["中关村", "亚运村", "新村", "新乡", "萍乡", "湘乡", "桐乡", "宁乡", "镇江", "景德镇"],
        description="Names removed from an address before the keywords are tried.",
    )
    premium_tiers: list[str] = Field(
        ["premium", "high", "高", "高档", "高檔", "一类", "二类"],
        description="Values of a product's tier that mean premium.",
    )
    standard_tiers: list[str] = Field(
        ["standard", "mid", "middle", "medium", "中", "中档", "中檔", "三类"],
        description="Values of a product's tier that mean standard.",
    )
    budget_tiers: list[str] = Field(
        ["budget", "low", "economy", "低", "低档", "低檔", "四类", "五类"],
        description="Values of a product's tier that mean budget.",
    )


_CUSTOMER_ID = Column("customer_id", "id", "The customer.")
_ORDER_ID = Column("order_id", "id", "The order.")
_PRODUCT_ID = Column("product_id", "id", "The product.")

APPLICATION = Application(
    name="customers",
    sources=(
        Source(
            "customers",
            "One row per customer. Rules may use any further column.",
            (
                _CUSTOMER_ID,
                Column("address", "text", "Gives the region where that is blank.", required=False),
                Column("region", "text", "Where the customer trades.", required=False),
                Column("category", "text", "Your own class for the customer.", required=False),
            ),
            keeps_extra=True,
            is_personal=True,
        ),
        Source(
            "orders",
            "One row per order. The customer may be blank.",
            (_ORDER_ID, _CUSTOMER_ID, Column("ordered_on", "date", "The day of the order.")),
        ),
        Source(
            "order_lines",
            "One row per product on an order. A return has a negative quantity.",
            (
                _ORDER_ID,
                _PRODUCT_ID,
                Column("quantity", "number", "Units ordered."),
                Column("amount", "money", "What the whole line cost."),
            ),
        ),
        Source(
            "products",
            "One row per product.",
            (
                _PRODUCT_ID,
                Column("name", "text", "The product's name.", required=False),
                Column("tier", "text", "premium, standard or budget.", required=False),
                Column("price", "money", "The list price of a unit.", required=False),
                Column("product_group", "text", "The product's group.", required=False),
            ),
            required=False,
        ),
        Source(
            "supply",
            "What there is to share out next period. Rows of one product add up.",
            (_PRODUCT_ID, Column("quantity", "number", "Units available.")),
            required=False,
        ),
    ),
    settings=CustomerSettings,
    last_activity="select max(ordered_on) from {{ source('orders') }}",
    history=("results.customer_classes", "results.product_demand"),
    next_steps=(
        "results.customer_rules",
        "results.customer_classes",
        "results.supply_allocation",
        "results.product_demand",
    ),
)
