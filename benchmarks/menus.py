"""The optimisers beside HiGHS: `python benchmarks/menus.py [portions] [weeks] [liking]`.

The dishes are USDA's. The children, their liking and the dishes' courses are generated.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from measure import peak_gigabytes, public_data, seconds
from scipy.optimize import Bounds, LinearConstraint, milp

import duckgrove

# A five-year-old's day: the floor or energy's target, the ceiling, and the upper limit.
NEEDS = """
    ('energy', 1400, null, null), ('protein', 30, null, null), ('fat', 31, 47, null),
    ('calcium', 800, null, 2000), ('iron', 10, null, 30), ('zinc', 5.5, null, 12),
    ('selenium', 30, null, 150), ('vitamin_a', 360, null, 900), ('vitamin_b1', 0.8, null, null),
    ('vitamin_b2', 0.7, null, null), ('vitamin_c', 50, null, 600)
"""
SHARES = {"breakfast": 0.25, "lunch": 0.35, "snack": 0.1, "dinner": 0.3}
OPTIONS = f"{{allowed: 'liking', meal_shares: {SHARES}}}"
POOL = f"""
    create or replace table pool as
    select * from choose_dishes('foods', 'needs', group_by := ['class_id'], options := {OPTIONS})
    join foods using (meal, item)
"""
PLAN = f"""
    create or replace table plan as
    from plan_menu('pool', 'needs', group_by := ['class_id', 'child_id'], options := {OPTIONS})
"""


def portions(db) -> None:
    tasks = public_data() / "tasks"
    db.execute(f"""
        create table foods as from '{tasks}/portions_foods.parquet';
        create table targets as from '{tasks}/portions_targets.csv';
        create table optimum as from '{tasks}/portions_optimum.csv'
    """)
    targets = db.table("targets").df()
    cases = [case for _, case in db.table("foods").df().groupby("case_id")]
    peer = seconds(lambda: [best_meal(case, targets) for case in cases], runs=1)
    print(f"HiGHS, the best plan only: {1000 * peer / len(cases):.0f} ms a case")
    for options in ("null", "{method: 'paper', min_dishes: 3}"):
        call = f"""
            create or replace table plans as
            from match_portions('foods', 'targets', group_by := ['case_id'], options := {options})
        """
        ours = seconds(lambda call=call: db.execute(call))
        [(mean, worst)] = db.sql(
            "select avg(error / optimum - 1), max(error / optimum - 1) "
            "from plans join optimum using (case_id) where plan = 1"
        ).fetchall()
        print(
            f"options {options}: {1000 * ours / len(cases):.2f} ms a case, {peer / ours:.0f}x; "
            f"above the optimum by {mean:.3%}, at worst {worst:.3%}"
        )


def weeks(db, children: int = 5000) -> None:
    generate(db, 30)
    db.execute(POOL).execute(PLAN)
    generate(db, children)
    choosing, planning = (seconds(lambda sql=sql: db.execute(sql), runs=1) for sql in (POOL, PLAN))
    [(met,)] = db.sql(
        "select avg(is_met::int) from (select bool_and(status = 'ok') as is_met from plan group by child_id)"
    ).fetchall()
    print(
        f"{children:,} children: dishes {choosing:.1f} s, weeks {planning:.1f} s; {met:.2%} meet every rule"
    )
    with tempfile.TemporaryDirectory() as folder:
        db.execute(f"export database '{Path(folder)}' (format parquet)")
        print(
            f"Peak memory: {peak_gigabytes(f'import database {folder!r}; {POOL}; {PLAN}'):.2f} GB"
        )


def liking(db, children: int = 6) -> None:
    generate(db, 30)
    db.execute(POOL).execute(PLAN)
    needs, ratios = db.table("needs").df(), []
    for child in range(children):
        offers = db.sql(f"from pool join liking using (item) where child_id = {child}").df()
        [(ours,)] = db.sql(
            f"select sum(liking - 0.5) from plan join liking using (child_id, item) where child_id = {child}"
        ).fetchall()
        start = time.perf_counter()
        found, bound = best_week(offers, needs[needs.child_id == child])
        ratios.append([ours / found, ours / bound])
        print(
            f"  child {child}: {ours:.2f}; HiGHS {found:.2f}, bound {bound:.2f}, in {time.perf_counter() - start:.0f} s"
        )
    print(
        "Liking above neutral, against HiGHS's best and its bound:",
        np.mean(ratios, axis=0).round(4),
    )


def generate(db, children: int) -> None:
    db.execute(f"""
        create or replace macro chance(text) as (md5_number(text) % 1000)::double / 1000;
        create or replace table foods as
        with dishes as (
            select *, case
                when regexp_matches(category, 'Milk|Yogurt') then 'drink'
                when regexp_matches(category, '(?i)bread|rice|pasta|cereal|oatmeal|pancake') then 'staple'
                when regexp_matches(category, '(?i)fruit|apple|banana|berr|melon|pear|grape') then 'fruit'
                when regexp_matches(category, '(?i)vegetable|carrot|broccoli|spinach|corn|potato') then 'vegetable'
                else 'main' end as course
            from '{public_data()}/tasks/dishes.parquet' order by md5(item::text) limit 300
        )
        select * exclude (name, category), 30 as min_grams, 200 as max_grams
        from dishes, unnest({list(SHARES)}) as meals(meal)
        where course in ('drink', 'fruit') or meal <> 'snack';

        create or replace table needs as
        select child_id // 30 as class_id, child_id, nutrient, at_most,
            if(nutrient = 'energy', floor * size, null) as target,
            if(nutrient = 'energy', null, floor * if(nutrient = 'fat', size, 1)) as at_least,
            ceiling * size as average_at_most
        from (select range as child_id, 0.9 + 0.2 * chance(range::text) as size from range({children})),
            (values {NEEDS}) as needs(nutrient, floor, ceiling, at_most);

        create or replace table liking as
        select child_id, item, 0.2 + 0.5 * chance(item::text) + 0.3 * chance(child_id || '/' || item) as liking
        from (select distinct child_id from needs), (select distinct item from foods)
    """)


def best_meal(foods, targets) -> float:
    """Variables: each food's grams, whether it is served, and each nutrient's deviation."""
    count, nutrients = len(foods), len(targets)
    supply = foods[targets.nutrient].to_numpy().T / 100 / targets.target.to_numpy()[:, None]
    one, gap, none = np.eye(count), np.eye(nutrients), np.zeros((nutrients, count))
    rules = [
        LinearConstraint(np.hstack([supply, none, gap]), lb=1),
        LinearConstraint(np.hstack([supply, none, -gap]), ub=1),
        LinearConstraint(np.hstack([one, -np.diag(foods.min_grams), none.T]), lb=0),
        LinearConstraint(np.hstack([one, -np.diag(foods.max_grams), none.T]), ub=0),
        LinearConstraint(np.repeat([0, 1, 0], [count, count, nutrients]), 3, 3),
    ]
    is_flag = np.repeat([0, 1, 0], [count, count, nutrients])
    costs = np.append(np.zeros(2 * count), targets.weight)
    return milp(
        costs,
        constraints=rules,
        integrality=is_flag,
        bounds=Bounds(0, np.where(is_flag, 1, np.inf)),
    ).fun


def best_week(offers, needs) -> tuple[float, float]:
    """Variables: each offer's tens of grams, and whether it is served. Returns liking and its bound."""
    none, rules = np.zeros(len(offers)), []

    def rule(tens=none, served=none, low=-np.inf, high=np.inf) -> None:
        rules.append(LinearConstraint(np.append(tens, served).astype(float), low, high))

    days = [(offers.day == day).to_numpy() for day in range(1, 6)]
    for need in needs.astype(
        {"at_most": float, "at_least": float, "average_at_most": float, "target": float}
    ).itertuples():
        amounts = offers[need.nutrient].to_numpy(float) / 10
        rule(
            amounts / 5,
            low=np.fmin(need.at_least, 0.97 * need.target),
            high=np.fmin(np.fmin(need.average_at_most, 1.03 * need.target), np.inf),
        )
        for day in days:
            rule(
                amounts * day,
                low=np.fmax(0.9 * need.target, 0),
                high=np.fmin(need.at_most, 1.1 * need.target)
                if need.nutrient == "energy"
                else np.fmin(need.at_most, np.inf),
            )
    energy = offers.energy.to_numpy(float)
    for day in days:
        for meal, share in SHARES.items():
            here = day & (offers.meal == meal).to_numpy()
            rule(energy * (here - (share - 0.05) * day), low=0)
            rule(energy * (here - (share + 0.05) * day), high=0)
            rule(here, high=45)
            rule(served=here, low=2 - (meal == "snack"), high=3 - (meal == "snack"))
            for course in offers.course.unique():
                rule(served=here & (offers.course == course), high=1)
    for item in offers["item"].unique():
        rule(served=offers["item"] == item, high=2)
        for day in days:
            rule(served=day & (offers["item"] == item), high=1)
    for own in np.eye(len(offers)):
        rule(own, -3 * own, low=0)
        rule(own, -20 * own, high=0)
    costs, highest = np.append(none, 0.5 - offers.liking), np.append(none + 20, none + 1)
    solved = milp(
        costs,
        constraints=rules,
        integrality=1,
        bounds=Bounds(0, highest),
        options={"time_limit": 20, "mip_rel_gap": 0.002},
    )
    return -solved.fun, -solved.mip_dual_bound


if __name__ == "__main__":
    parts = {part.__name__: part for part in (portions, weeks, liking)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen](duckgrove.connect())
