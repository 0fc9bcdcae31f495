"""One meal: by hand, against SciPy's linear programming, and against the proven optima."""

from itertools import combinations

import duckdb
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog


@pytest.fixture
def pantry(db):
    db.execute("""
        create table foods as
        from (values (1, 100, 0), (2, 0, 10), (3, 100, 10)) t(item, energy, protein),
            (select 50 as min_grams, 200 as max_grams);
        create table targets as from (values ('energy', 300, 2), ('protein', 10, 1)) t(nutrient, target, weight)
    """)
    return db


def generated(db, seed, count=7, nutrients=5):
    random, names = np.random.default_rng(seed), [f"n{k}" for k in range(nutrients)]
    foods = pd.DataFrame(random.integers(0, 6, (count, nutrients)) ** 2, columns=names)
    foods["item"], foods["min_grams"] = range(count), random.choice([0, 30, 80], count)
    foods["max_grams"] = foods.min_grams + random.choice([0, 60, 200], count)
    targets = pd.DataFrame({"nutrient": names, "target": random.integers(10, 40, nutrients)})
    targets["weight"] = random.integers(1, 4, nutrients)
    db.register("foods", foods)
    db.register("targets", targets)
    return foods, targets


def least_error(foods, targets):
    supply = foods[targets.nutrient].to_numpy().T / 100 / targets.target.to_numpy()[:, None]
    gap, one = np.eye(len(targets)), np.ones(len(targets))
    bounds = [*zip(foods.min_grams, foods.max_grams, strict=True), *[(0, None)] * len(targets)]
    costs = np.append(np.zeros(len(foods)), targets.weight)
    return linprog(
        costs, np.block([[supply, -gap], [-supply, -gap]]), np.append(one, -one), bounds=bounds
    ).fun


def test_three_plans_by_hand(pantry):
    # Foods 1 and 3 can hit both targets. With 2 and 3, a gram of 3 gains 2/300 and, past 50 g,
    # loses 1/100. Foods 1 and 2 are 100 kcal short.
    found = pantry.sql(
        "select plan, item, grams, error from match_portions('foods', 'targets', dishes := 2)"
    )
    assert np.array(found.fetchall()) == pytest.approx(
        np.array(
            [
                (1, 1, 200, 0),
                (1, 3, 100, 0),
                (2, 1, 200, 2 / 3),
                (2, 2, 100, 2 / 3),
                (3, 2, 50, 5 / 3),
                (3, 3, 50, 5 / 3),
            ]
        )
    )


@pytest.mark.parametrize("seed", range(8))
def test_the_best_plans_are_those_of_a_full_search(db, seed):
    foods, targets = generated(db, seed)
    dishes = 2 + seed % 3
    every = sorted(
        least_error(foods.loc[list(own)], targets) for own in combinations(foods.index, dishes)
    )
    found = db.sql(
        f"select distinct plan, error from match_portions('foods', 'targets', {dishes}) order by plan"
    )
    assert [error for _, error in found.fetchall()] == pytest.approx(every[:5], abs=1e-7)


@pytest.mark.parametrize(
    ("options", "sizes"),
    [("null", {3}), ("{min_dishes: 1}", {1, 2, 3}), ("{method: 'paper'}", {2, 3})],
)
@pytest.mark.parametrize("seed", range(3))
def test_plans_are_distinct_in_bounds_and_have_their_stated_error(db, seed, options, sizes):
    _, targets = generated(db, seed, count=12)
    plans = db.sql(
        f"from match_portions('foods', 'targets', options := {options}) join foods using (item)"
    ).df()
    assert plans.grams.between(plans.min_grams, plans.max_grams).all()
    assert plans.groupby("plan").item.apply(frozenset).nunique() == 5
    assert plans.groupby("plan").error.first().is_monotonic_increasing
    for _, plan in plans.groupby("plan"):
        amounts = plan.grams.to_numpy() @ plan[targets.nutrient].to_numpy() / 100
        assert plan.error.iloc[0] == pytest.approx(
            targets.weight @ abs(amounts / targets.target - 1)
        )
        assert len(plan) == plan.item.nunique() in sizes


def test_real_dishes_come_within_half_a_percent_of_the_optimum(db, public_data):
    tasks = public_data / "tasks"
    [(cases, mean, worst, best)] = db.sql(f"""
        select count(distinct case_id), avg(error / optimum), max(error / optimum), min(error / optimum)
        from match_portions('{tasks}/portions_foods.parquet', '{tasks}/portions_targets.csv', group_by := ['case_id'])
        join '{tasks}/portions_optimum.csv' using (case_id) where plan = 1
    """).fetchall()
    assert cases == 50
    assert 0.9999 < best <= mean < 1.005
    assert worst < 1.05


def test_the_papers_error_falls_by_generation(db):
    generated(db, 0, count=30)
    errors = db.sql("from portion_convergence('foods', 'targets') order by generation").df()
    assert errors.generation.tolist() == list(range(1, 81))
    assert errors.error.is_monotonic_decreasing
    assert errors.error.iloc[-1] < errors.error.iloc[0]


def test_the_order_of_rows_does_not_matter(db):
    generated(db, 1, count=30)
    call = """from match_portions(
        '(from foods order by item {0})', '(from targets order by nutrient {0})', options := {{method: 'paper'}})"""
    assert db.sql(call.format("asc")).fetchall() == db.sql(call.format("desc")).fetchall()


def test_groups_have_their_own_targets_and_one_that_fails_gets_a_status(pantry):
    found = pantry.sql("""
        select who, sum(grams), any_value(status) from match_portions(
            $$(from foods, unnest([1, 2, 3, 4]) t(who) where who <> 3 or item = 1)$$,
            $$(select 'energy' as nutrient, 100 * (who + 1) as target, who from unnest([1, 2, 3]) t(who))$$,
            dishes := 2, plans := 1, group_by := ['who'])
        where error is null or error < 1e-9 group by who order by who
    """).fetchall()
    assert [(who, status) for who, _, status in found] == [
        (1, "ok"),
        (2, "ok"),
        (3, "too few foods: 1 with every nutrient known, and 2 are needed"),
        (4, "no targets"),
    ]


def test_a_missing_nutrient_is_not_a_zero(pantry):
    pantry.execute("update foods set protein = null where item = 1")
    items = pantry.sql(
        "select distinct item from match_portions('foods', 'targets', dishes := 2) order by 1"
    )
    assert items.fetchall() == [(2,), (3,)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("alter table foods rename protein to protien", "'protein' .the nearest is 'protien'"),
        ("update foods set min_grams = 300 where item = 2", "Item '2' needs a min_grams"),
        ("update foods set energy = -5", "'energy' cannot be negative"),
        ("insert into foods from foods where item = 3", "lists '3' twice"),
        ("insert into targets values ('Energy', 1, 1)", "lists 'energy' twice"),
        ("update targets set target = 0", "above zero"),
        ("delete from foods", "`foods` has no rows"),
    ],
)
def test_bad_tables_are_refused(pantry, change, message):
    pantry.execute(change)
    with pytest.raises(duckdb.Error, match=message):
        pantry.sql("from match_portions('foods', 'targets')").fetchall()
