"""Customers: the allocation, the rules behind it, and their record."""

import math
from typing import Any

from duckgrove.pipelines.privacy import has_private_name
from duckgrove.pipelines.report import rules
from duckgrove.pipelines.report.language import Language
from duckgrove.pipelines.report.section import Row, Section, Tables, Trust

_PRODUCTS_LISTED = 25
_PRODUCTS_OPENED = 12
_BUYERS_LISTED = 10
_RULES_LISTED = 6
_OWN_REGIONS = ("urban", "suburban", "rural", "unknown")
_NAIVE = ("majority class", "same band as last period")
# Their values are our own words, so the step's phrase for them can be translated whole.
_OWN_FEATURES = (
    "amount_band",
    "frequency",
    "recency",
    "customer_size",
    "previous_period",
    "product_mix",
)


def section(tables: Tables, say: Language) -> Section | None:
    demand = tables.row("""
        select count(*) as products, min(starts_on) as starts_on, max(ends_on) as ends_on,
            sum(expected_amount) as amount, sum(allocated_quantity) as allocated,
            sum(reserve_quantity) as reserve, count(*) filter (shortfall_quantity > 0) as short,
            first(coalesce(product_name, product_id) order by shortfall_quantity desc, product_id) as shortest,
            max(shortfall_quantity) as shortfall
        from results.product_demand
    """)
    if demand is None:
        return None
    products = tables.rows(
        """
        select *, coalesce(product_name, product_id) as name, nullif(status, 'ok') as note
        from results.product_demand
        order by coalesce(shortfall_quantity > 0, false) desc, expected_amount desc, product_id
        """,
        limit=_PRODUCTS_LISTED,
    )
    methods = tables.rows("""
        from results.customer_model_comparison
        where product_id is null and product_group is null and accuracy is not null
        order by brier_score, method
    """)
    replay = tables.rows(
        "from results.allocation_backtest where fill_rate is not null order by method"
    )
    trust, evidence = _record(tables, methods, replay, say)
    data = {
        "products": products,
        "has_supply": bool(tables.row("from sources.supply")),
        "has_categories": bool(
            tables.row("from staging.customer_target where predicts = 'category'")
        ),
        "opened": [_product(tables, product, say) for product in products[:_PRODUCTS_OPENED]],
        "pooled": _tree(tables, 0, say),
        "methods": methods,
        "replay": replay,
    }
    answer = _answer(demand, say)
    return Section(
        "customers", say.term("customers"), answer, trust, evidence, demand.ends_on, data
    )


def _answer(demand: Row, say: Language) -> list[str]:
    if not demand.products:
        return [say("No product was ordered lately.", "近期没有任何产品的订单。")]
    answer = [
        say(
            "Set aside {allocated} units for current buyers {days}, and hold {reserve} in reserve.",
            "{days}，请为现有客户分配 {allocated} 件，另预留 {reserve} 件。",
            allocated=say.whole(demand.allocated or 0),
            reserve=say.whole(demand.reserve or 0),
            days=say.span(demand.starts_on, demand.ends_on),
        )
    ]
    if demand.short:
        answer.append(
            say(
                "Supply falls short for {short} of {products}, most of all {name}, by {units} units.",
                "{products}中有 {short} 种供不应求，缺口最大的是{name}，缺 {units} 件。",
                short=say.whole(demand.short),
                products=say.count(demand.products, "product", "products", "种产品"),
                name=demand.shortest,
                units=say.whole(demand.shortfall),
            )
        )
    return answer


def _record(
    tables: Tables, methods: list[Row], replay: list[Row], say: Language
) -> tuple[Trust, list[str]]:
    tree = next((row for row in methods if row.method == "pooled tree"), None)
    naive = max((r for r in methods if r.method in _NAIVE), key=lambda r: r.accuracy, default=None)
    faults = tables.rows(
        "select distinct status from results.customer_model_status where status <> 'ok'"
    )
    evidence = [
        say(
            "No rules for who buys again ({why}).",
            "无法学习复购规则（{why}）。",
            why=say.note(row.status),
        )
        for row in faults
    ]
    if tree is None or naive is None:
        untested = say("No customers were held out as a test.", "没有留出客户用于检验。")
        return "untested", evidence or [untested]
    evidence.append(
        say(
            "On customers it never saw, the pooled tree named the right class {ours} of the time, "
            "against {naive} for “{name}”.",
            "在未参与训练的客户上，通用树的分类准确率为 {ours}，“{name}”为 {naive}。",
            ours=say.share(tree.accuracy, 1),
            naive=say.share(naive.accuracy, 1),
            name=say.term(naive.method),
        )
    )
    rates = {row.method: say.share(row.fill_rate, 1) for row in replay}
    if len(rates) == 2:
        evidence.append(
            say(
                "Replayed on the last period, its allocation put {expected_amount} of units with "
                "customers who bought them, and pro rata {pro_rata}.",
                "用上一期回放，其分配有 {expected_amount} 给了实际购买的客户，按比例分配为 {pro_rata}。",
                **rates,
            )
        )
    variance = sum(row.accuracy * (1 - row.accuracy) / row.held_out_rows for row in (tree, naive))
    is_ahead = tree.accuracy - naive.accuracy > 2 * math.sqrt(variance)
    return "good" if is_ahead and not faults else "care", evidence


def _product(tables: Tables, product: Row, say: Language) -> dict[str, Any]:
    key = product.product_id
    status = tables.row("from results.customer_model_status where product_id = ?", key)
    return {
        "row": product,
        "status": status,
        "tree": _tree(tables, status.tree_id, say) if status and status.tree_id else None,
        "methods": tables.rows(
            "from results.customer_model_comparison where product_id = ? order by brier_score", key
        ),
        "buyers": tables.rows(
            """
            select classes.*, allocation.quantity, allocation.last_quantity
            from results.customer_classes as classes
            left join results.supply_allocation as allocation using (product_id, customer_id)
            where product_id = ?
            order by importance_rank, customer_id
            """,
            key,
            limit=_BUYERS_LISTED,
        ),
    }


def _tree(tables: Tables, tree_id: int, say: Language) -> dict[str, Any] | None:
    # rules() refuses a query that holds no model.
    if not tables.row("from results.customer_rules where tree_id = ?", tree_id):
        return None
    found = tables.rows(f"""
        select shown.*, worded.conditions as phrases, grown.terms
        from results.customer_rules as shown
        inner join staging.tree_rules as worded using (tree_id, rule_id)
        inner join rules('(from models.customer_trees where tree_id = {tree_id:d})') as grown
            on grown.rule_id = worded.tree_rule_id
        where shown.tree_id = {tree_id:d}
        order by shown.expected_amount desc nulls last, shown.rule_id
    """)
    if not found:
        return None
    for rule in found:
        rule.conditions = _conditions(rule, say)
    root = rules.grow(found, say("All buyers", "全部买家"))
    return {"root": root, "rules": found[:_RULES_LISTED]}


def _conditions(rule: Row, say: Language) -> list[str]:
    phrases = rule.phrases.split("; ")
    if len(phrases) != len(rule.terms):  # A user's value holds a semicolon.
        phrases = [""] * len(rule.terms)
    conditions = []
    for term, phrase in zip(rule.terms, phrases, strict=True):
        feature = term["feature"]
        is_usable = feature in _OWN_FEATURES if say.is_chinese else not has_private_name(feature)
        if phrase and is_usable:
            conditions.append(say.note(phrase))
        elif feature in (*_OWN_FEATURES, "region"):
            ours = _OWN_REGIONS if feature == "region" else term["values"]
            names = {value: say.note(value) for value in ours}
            conditions.append(rules.word(term, say.term(feature), names, say))
        else:
            conditions.append(rules.word(term, rules.name_column(feature, say), {}, say))
    return conditions
