"""Meals: who needs attention, the menus, the kitchen's sheet, and how well needs are met."""

from typing import Any

from duckgrove.pipelines.report import charts
from duckgrove.pipelines.report.language import Language
from duckgrove.pipelines.report.section import Row, Section, Tables, Trust

_SHORT_PLANS_LISTED = 30


def section(tables: Tables, say: Language) -> Section | None:
    week = tables.row("""
        select count(*) as children, count(*) filter (status = 'no plan') as unplanned,
            count(*) filter (status = 'rules missed') as bent, count(*) filter (meets_needs) as nourished,
            count(*) filter (allergies is not null) as allergic,
            (select min(day) from results.meal_plan) as first_day,
            (select max(day) from results.meal_plan) as last_day
        from results.meal_plan_status
    """)
    if week is None:
        return None
    nutrients = tables.rows("""
        select nutrient, any_value(unit) as unit, avg(amount) as amount, avg(need) as need,
            min(share_of_need) as least, median(share_of_need) as median, max(share_of_need) as most,
            count(*) filter (is_met) as met, count(*) as children
        from results.meal_nutrition
        group by nutrient
        having count(amount) > 0
        order by list_position(['energy', 'protein', 'fat', 'carbohydrate'], nutrient), nutrient
    """)
    needed = [row for row in nutrients if row.median is not None]
    generations = tables.rows("from results.meal_convergence order by generation")
    data = {
        # Never cut short: a child who is left off this list might not be fed.
        "unplanned": tables.rows(
            "from results.meal_plan_status where status = 'no plan' order by class_id, child_id"
        ),
        "short": tables.rows(
            """
            from results.meal_plan_status
            where status <> 'no plan' and (status <> 'ok' or not meets_needs)
            order by meets_needs, class_id, child_id
            """,
            limit=_SHORT_PLANS_LISTED,
        ),
        "classes": _classes(tables),
        "kitchen": tables.groups(
            "day",
            """
            select day, meal, coalesce(name, dish_id) as name, allergens, sum(servings) as servings,
                sum(grams) / 1000 as kilograms, count(never_serve_to) as wary_classes
            from results.kitchen_orders
            group by day, meal_number, meal, dish_id, name, allergens
            order by day, meal_number, servings desc, dish_id
            """,
        ),
        "shopping": tables.rows("from results.shopping_list order by grams desc, ingredient"),
        "nutrients": nutrients,
        "nutrition_chart": charts.nutrition(needed, say) if needed else None,
        "convergence": charts.convergence(generations, say) if generations else None,
        "methods": tables.rows("""
            select measure, max(share_met) filter (method = 'plan') as plan,
                max(share_met) filter (method = 'paper') as paper, max(children) as children
            from results.meal_method_comparison
            where share_met is not null
            group by measure
            order by list_position(['energy', 'protein', 'fat', 'carbohydrate'], measure), measure
        """),
        "variants": tables.rows("""
            from results.recommender_ablation
            where period is null and precision is not null
            order by precision desc, variant
        """),
    }
    trust, evidence = _record(tables, week, say)
    return Section(
        "meals", say.term("meals"), _answer(week, say), trust, evidence, week.last_day, data
    )


def _children(count: int, say: Language) -> str:
    return say.count(count, "child", "children", "名儿童")


def _answer(week: Row, say: Language) -> list[str]:
    if week.first_day is None:
        return [say("No child has a meal plan.", "没有任何儿童有配餐方案。")]
    answer = [
        say(
            "Cook the menus for {children} {days}.",
            "{days}，请按菜单为 {children}备餐。",
            children=_children(week.children - week.unplanned, say),
            days=say.span(week.first_day, week.last_day),
        )
    ]
    if week.unplanned:
        answer.append(
            say(
                "First see to {children} with no plan.",
                "请先处理没有配餐方案的 {children}。",
                children=_children(week.unplanned, say),
            )
        )
    if week.allergic:
        answer.append(
            say(
                "Give each class its never-serve list, for {children} with allergies.",
                "有 {children}食物过敏，请把禁食清单发给各班。",
                children=_children(week.allergic, say),
            )
        )
    return answer


def _record(tables: Tables, week: Row, say: Language) -> tuple[Trust, list[str]]:
    evidence = [
        say(
            "The plan meets every required nutrient for {met} of {children}.",
            "{children}中，{met} 名的各项必需营养素全部达标。",
            met=say.whole(week.nourished),
            children=_children(week.children, say),
        )
    ]
    if week.bent:
        evidence.append(
            say(
                "It misses a menu rule for {children}.",
                "有 {children}的方案未满足全部配餐规则。",
                children=_children(week.bent, say),
            )
        )
    doubts = tables.rows("""
        select table_name, message
        from meta.checks
        where table_name in ('checks.meal_allergies_not_given', 'checks.meal_allergens_never_listed')
        qualify build_id = max(build_id) over (partition by table_name) and failing_rows > 0
        order by table_name
    """)
    evidence += [say.warning(doubt.table_name, doubt.message) for doubt in doubts]
    evidence.append(
        say(
            "It is only as safe as the dishes' allergen labels.",
            "安全与否取决于菜品的过敏原标注是否准确。",
        )
    )
    is_whole = 0 < week.children == week.nourished and not doubts
    return "good" if is_whole else "care", evidence


def _classes(tables: Tables) -> list[dict[str, Any]]:
    orders = tables.groups(
        "class_id",
        """
        select class_id, day, meal, meal_number,
            list((coalesce(name, dish_id), servings) order by servings desc, dish_id)
                ::struct(name varchar, servings bigint)[] as dishes
        from results.kitchen_orders
        group by all
        order by class_id, meal_number, day
        """,
    )
    barred = tables.groups(
        "class_id",
        """
        select class_id, child, list(distinct dish order by dish) as dishes
        from (
            -- Each child ends in their allergies, in brackets, which may hold semicolons too.
            select class_id, coalesce(name, dish_id) as dish,
                unnest(string_split(replace(never_serve_to, '); ', ')' || chr(31)), chr(31))) as child
            from results.kitchen_orders
        )
        group by all
        order by all
        """,
    )
    children = tables.groups(
        "class_id", "select class_id, status, allergies from results.meal_plan_status"
    )
    return [
        {
            "name": name,
            "children": children.get(name, []),
            "days": sorted({row.day for row in rows}),
            "meals": list(dict.fromkeys(row.meal for row in rows)),
            "dishes": {(row.day, row.meal): row.dishes for row in rows},
            "barred": barred.get(name, []),
        }
        for name, rows in orders.items()
    ]
