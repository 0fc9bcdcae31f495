"""A generated tea distributor whose shops reorder, with planted rules about who does."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

# Buyers of these products come back with LOYAL_CHANCE where the rule holds, else FICKLE_CHANCE.
# Every other product follows one shared rule: the larger the spend, the likelier the return.
URBAN_HIGH_SPEND_PRODUCT = "P01"
RURAL_PRODUCT = "P12"
SUPERMARKET_PRODUCT = "P06"
LOYAL_CHANCE = 0.95
FICKLE_CHANCE = 0.2
# Too few shops buy this one for a tree of its own.
NICHE_PRODUCT = "P04"
ANONYMOUS_SHARE = 0.02
RETURN_SHARE = 0.01

_PRODUCTS = (
    ("西湖龙井（明前）", "高档", 480, "绿茶"),
    ("武夷大红袍", "高档", 420, "乌龙茶"),
    ("金骏眉", "高档", 360, "红茶"),
    ("太平猴魁", "高档", 520, "绿茶"),
    ("安溪铁观音", "中档", 180, "乌龙茶"),
    ("茉莉花茶礼盒", "中档", 150, "花茶"),
    ("祁门红茶", "中档", 160, "红茶"),
    ("信阳毛尖", "中档", 140, "绿茶"),
    ("炒青绿茶", "低档", 45, "绿茶"),
    ("袋泡红茶", "低档", 30, "红茶"),
    ("菊花茶", "低档", 35, "花茶"),
    ("大叶粗茶", "低档", 25, "绿茶"),
)
# Urban, suburban and rural.
_PLACES = (
    ("茅箭区人民路", "张湾区公园路", "茅箭区朝阳街"),
    ("白浪开发区", "柏林镇", "东郊汉江路"),
    ("大川乡黄家村", "西沟乡长坪村", "方滩乡沉潭村"),
)
_SHOP_TYPES = ("便利店", "超市", "茶叶店")
_QUARTER_STARTS = np.arange("2025-07", "2027-02", 3, dtype="datetime64[M]").astype("datetime64[D]")
_VISITS_A_QUARTER = 6


def generate(seed: int, scale: float = 1.0) -> dict[str, pa.Table]:
    """Six quarters of orders from `1500 * scale` shops, ending on 2026-12-31."""
    rng = np.random.default_rng(seed)
    shops = max(round(1500 * scale), 20)
    region = rng.choice(3, shops, p=[0.5, 0.2, 0.3])
    shop_type = rng.choice(3, shops, p=[0.45, 0.35, 0.2])
    customer_ids = np.char.mod("C%05d", np.arange(1, shops + 1))
    product_ids = np.char.mod("P%02d", np.arange(1, len(_PRODUCTS) + 1))
    names, tiers, prices, groups = (np.array(column) for column in zip(*_PRODUCTS, strict=True))

    units = _quarterly_units(rng, product_ids, region, shop_type)
    orders, lines = _orders(rng, units, customer_ids, product_ids, prices)
    places = np.array(_PLACES)[region, rng.integers(3, size=shops)]
    house_numbers = np.char.mod("%d号", rng.integers(1, 300, shops))
    supply = units[-1].sum(axis=0) * rng.uniform(0.7, 1.05, len(_PRODUCTS))
    return {
        "customers": pa.table(
            {
                "customer_id": customer_ids,
                "address": np.char.add(np.char.add("十堰市", places), house_numbers),
                "shop_type": np.array(_SHOP_TYPES)[shop_type],
            }
        ),
        "orders": orders,
        "order_lines": lines,
        "products": pa.table(
            {
                "product_id": product_ids,
                "name": names,
                "tier": tiers,
                "price": prices,
                "product_group": groups,
            }
        ),
        "supply": pa.table({"product_id": product_ids, "quantity": supply.astype(np.int64)}),
    }


def _quarterly_units(
    rng: np.random.Generator,
    product_ids: NDArray[np.str_],
    region: NDArray[np.int64],
    shop_type: NDArray[np.int64],
) -> NDArray[np.int64]:
    """Units bought, by quarter, shop and product."""
    shape = (len(region), len(product_ids))
    appetite = 30 * rng.lognormal(0, 0.5, (shape[0], 1)) * rng.lognormal(0, 0.4, shape)
    stocks = rng.random(shape) < np.where(product_ids == NICHE_PRODUCT, 0.04, 0.8)
    chance = np.full(shape, 0.6)
    quarters = []
    for _ in _QUARTER_STARTS[1:]:
        buys = stocks & (rng.random(shape) < chance)
        units = buys * np.ceil(appetite * rng.lognormal(0, 0.2, shape)).astype(np.int64)
        quarters.append(units)
        # The share of a product's buyers who bought no more than this shop.
        standing = np.column_stack(
            [
                np.searchsorted(np.sort(column[column > 0]), column, side="right")
                / max(np.count_nonzero(column), 1)
                for column in units.T
            ]
        )
        chance = 0.45 + 0.5 * standing
        urban_high = (region == 0) & (
            standing[:, product_ids == URBAN_HIGH_SPEND_PRODUCT][:, 0] > 0.6
        )
        for product, is_loyal in (
            (URBAN_HIGH_SPEND_PRODUCT, urban_high),
            (RURAL_PRODUCT, region == 2),
            (SUPERMARKET_PRODUCT, shop_type == 1),
        ):
            planted = np.where(is_loyal, LOYAL_CHANCE, FICKLE_CHANCE)
            chance[:, product_ids == product] = planted[:, None]
        chance[~buys] = 0.3
    return np.stack(quarters)


def _orders(
    rng: np.random.Generator,
    units: NDArray[np.int64],
    customer_ids: NDArray[np.str_],
    product_ids: NDArray[np.str_],
    prices: NDArray[np.int64],
) -> tuple[pa.Table, pa.Table]:
    """Spread each quarter's units over a shop's visits, then add returns and counter sales."""
    quarter, shop, product = np.nonzero(units)
    habits = rng.dirichlet(np.full(_VISITS_A_QUARTER, 0.15), len(shop))
    by_visit = rng.multinomial(units[quarter, shop, product], habits)
    purchase, visit = np.nonzero(by_visit)
    quarter, shop, product = quarter[purchase], shop[purchase], product[purchase]
    quantity = by_visit[purchase, visit]
    day = (_QUARTER_STARTS[quarter + 1] - 1) - (15 * visit + shop % 15)

    returned = np.flatnonzero((rng.random(len(day)) < RETURN_SHARE) & (quantity > 1))
    counter = np.flatnonzero(rng.random(len(day)) < ANONYMOUS_SHARE)
    line = np.concatenate([np.arange(len(day)), returned, counter])
    kind = np.repeat([0, 1, 2], [len(day), len(returned), len(counter)])
    quantity = np.where(kind == 1, -1, quantity[line])
    keys = (day[line].astype(np.int64) * len(customer_ids) + shop[line]) * 3 + kind
    _, first, order = np.unique(keys, return_index=True, return_inverse=True)
    orders = pa.table(
        {
            "order_id": np.arange(len(first)) + 100_001,
            "customer_id": pa.array(customer_ids[shop[line[first]]], mask=kind[first] == 2),
            "ordered_on": day[line[first]],
        }
    )
    lines = pa.table(
        {
            "order_id": order + 100_001,
            "product_id": product_ids[product[line]],
            "quantity": quantity,
            "amount": quantity * prices[product[line]],
        }
    )
    return orders, lines
