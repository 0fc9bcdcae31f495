"""Rules and classes on generated orders with planted truths."""

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from duckgrove.pipelines.sample import customers as planted

RESULTS = ("customer_rules", "customer_classes", "supply_allocation", "product_demand")


def as_files(sources):
    return {f"raw/{name}.parquet": rows for name, rows in sources.items()}


@pytest.mark.parametrize(
    ("product", "loyal"),
    [
        (
            planted.URBAN_HIGH_SPEND_PRODUCT,
            "region = 'urban' and amount_band in ('high', 'fairly high')",
        ),
        (planted.RURAL_PRODUCT, "region = 'rural'"),
        (planted.SUPERMARKET_PRODUCT, "shop_type = '超市'"),
    ],
)
def test_a_planted_rule_is_recovered_by_the_products_own_tree(sample, product, loyal):
    chances = sample.execute(
        f"""
        select any_value(model), avg(rebuy_probability)
        from marts.customer_products
        join (
            select product_id, customer_id, model, rebuy_probability from results.customer_classes
        ) using (product_id, customer_id)
        where product_id = ? group by {loyal} order by {loyal}
        """,
        [product],
    ).fetchall()

    assert chances == [
        ("own tree", pytest.approx(planted.FICKLE_CHANCE, abs=0.06)),
        ("own tree", pytest.approx(planted.LOYAL_CHANCE, abs=0.08)),
    ]


def test_the_pooled_tree_serves_where_a_product_has_no_better(sample):
    status = dict(
        sample.sql("select product_id, reason from results.customer_model_status").fetchall()
    )

    assert "needs 100 buyers" in status[planted.NICHE_PRODUCT]
    assert any("did not clearly beat" in reason for reason in status.values())
    assert sample.sql("""
        select list(method order by method), arg_min(method, brier_score)
        from results.customer_model_comparison where product_id is null
    """).fetchall() == [
        (["majority class", "pooled tree", "same band as last period"], "pooled tree")
    ]


def test_each_rule_selects_the_customers_that_it_serves(sample):
    rules = sample.sql("""
        select rule_id, product_id, condition, current_buyers from results.customer_rules
        where is_used and product_id is not null
    """).fetchall()

    assert rules
    for rule_id, product, condition, current_buyers in rules:
        selected = sample.execute(
            "select customer_id from marts.customer_products "
            f"where product_id = ? and ({condition})",
            [product],
        ).fetchall()
        served = sample.execute(
            "select customer_id from results.customer_classes where rule_id = ?", [rule_id]
        ).fetchall()
        assert sorted(selected) == sorted(served)
        assert len(served) == current_buyers
    assert sample.sql(
        "select count(*) = count(distinct rule_id) from results.customer_rules"
    ).fetchall() == [(True,)]


def test_later_orders_and_row_order_change_nothing(build_project):
    sources = planted.generate(seed=3, scale=0.2)
    settings = {"duckgrove.toml": "[customers]\nas_of = 2026-09-30\n"}
    db = build_project({**as_files(sources), **settings})
    with_future = {name: db.sql(f"from results.{name} order by all").fetchall() for name in RESULTS}

    orders = sources["orders"].filter(
        pc.field("ordered_on") <= pa.scalar("2026-09-30").cast("date32")
    )
    lines = sources["order_lines"].filter(pc.field("order_id").isin(orders["order_id"]))
    past = {**sources, "orders": orders, "order_lines": lines}
    db = build_project(as_files({name: rows[::-1] for name, rows in past.items()}))

    for name, rows in with_future.items():
        assert rows
        assert db.sql(f"from results.{name} order by all").fetchall() == rows


def test_features_know_nothing_of_the_period_that_gives_the_label(build_project):
    sources = planted.generate(seed=4, scale=0.05)
    del sources["products"]  # Tiers then come from prices, which must not look ahead either.
    select = ["marts.customer_products", "marts.customer_product_history"]
    db = build_project(as_files(sources), select=select)
    in_hindsight = db.sql(
        "select * exclude (period) from marts.customer_product_history "
        "where period = 1 order by all"
    ).fetchall()

    db = build_project({"duckgrove.toml": "[customers]\nas_of = 2026-09-30\n"}, select=select)

    assert in_hindsight
    assert (
        db.sql("select * exclude (period) from marts.customer_products order by all").fetchall()
        == in_hindsight
    )


def test_a_category_is_the_class_and_trees_can_be_by_group(build_project):
    sources = planted.generate(seed=5, scale=0.3)
    customers = sources["customers"]
    is_key = pc.and_(
        pc.equal(customers["shop_type"], "超市"), pc.match_substring(customers["address"], "村")
    )
    sources["customers"] = customers.append_column("category", pc.if_else(is_key, "重要", "一般"))
    db = build_project(
        {**as_files(sources), "duckgrove.toml": '[customers]\ntrees_by = "product_group"\n'}
    )

    assert db.sql("""
        select bool_and(class = category), count(*) = count(rebuy_probability)
        from results.customer_classes
    """).fetchall() == [(True, True)]
    rules = db.sql("""
        select product_group, description from results.customer_rules
        where class = '重要' and model = 'own tree'
    """).fetchall()
    assert {group for group, _ in rules} == {"绿茶", "红茶", "乌龙茶", "花茶"}
    for _, description in rules:
        assert "is rural" in description
        assert "is 超市" in description
        assert "category 重要 (100%)" in description
