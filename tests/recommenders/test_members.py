"""Each member of the blend, by hand and against a plain implementation."""

import json
import math
from pathlib import Path

import duckdb
import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics.pairwise import cosine_similarity

from duckgrove.udf.recommenders import factors, ranking, selection, tuning
from duckgrove.udf.recommenders.ease import ease_links
from duckgrove.udf.recommenders.options import ALGORITHMS
from duckgrove.udf.stopping import stop_flag


def random_likes(people, items, share=0.3):
    return (np.random.default_rng(0).random((people, items)) < share).astype(np.float32)


def scores(ask, model="model"):
    found = ask(f"select person, item, score from recommend('{model}', 1000)")
    return {(person, item): score for person, item, score in found}


def test_item_cf_worked_by_hand(menu, train, ask):
    # Cosines: rice with fish or tofu 2/sqrt(8), with soup 1/2; fish with tofu 1/2.
    train("menu", "algorithm := 'item_cf'")
    half = math.sqrt(0.5)
    assert ask("from similar_items('model') where item = 'fish'") == [
        ("fish", "rice", 1, 1),
        ("fish", "tofu", 2, pytest.approx(half)),
    ]
    assert ask("from recommend('model', people := ['ann'])") == [
        ("ann", "tofu", 1, pytest.approx(1 + half), "because they liked rice"),
        ("ann", "soup", 2, pytest.approx(half), "because they liked rice"),
    ]


@pytest.mark.parametrize("neighbours", [3, 100])
def test_item_cf_agrees_with_scikit_learns_cosine(db, train, ask, neighbours):
    likes = random_likes(300, 25)
    stars = likes * np.random.default_rng(1).integers(4, 6, likes.shape)
    person, item = likes.nonzero()
    db.register("t", {"person": person.copy(), "item": item.copy(), "stars": stars[person, item]})
    train("t", f"'stars', 'item_cf', options := {{neighbours: {neighbours}}}")
    links = cosine_similarity(likes.T) - np.eye(25)
    links[np.argsort(np.argsort(-links)) >= neighbours] = 0
    expected = likes * (stars - 3) / 2 @ (links / links.max(axis=1, keepdims=True))
    assert scores(ask) == pytest.approx(
        {pair: expected[pair] for pair in zip(*np.nonzero(likes == 0), strict=True)}, abs=1e-5
    )


@pytest.mark.parametrize("shape", [(600, 30), (20, 45)])
def test_ease_is_a_ridge_regression_for_each_item(shape):
    likes = random_likes(*shape).astype(float)
    counts = likes.sum(axis=1, keepdims=True)
    table = likes * np.sqrt(counts**-0.5 * counts.sum() / np.sqrt(counts).sum())
    links = ease_links(sparse.csr_array(likes.astype(np.float32)), 10, 2).toarray()
    for item in range(shape[1]):
        others = np.delete(table, item, axis=1)
        gram = others.T @ others
        slopes = np.linalg.solve(
            gram + np.diag(10 + 0.3 * gram.diagonal()), others.T @ table[:, item]
        )
        assert links[:, item] == pytest.approx(np.insert(slopes, item, 0), abs=1e-5)


def test_an_sgd_step_worked_by_hand():
    # The prediction is 0.5 and so is the error. Each side moves by 0.1 * (0.5 * other - 0.2 * own).
    person, item = np.array([[1, 0.5]], np.float32), np.array([[0.25, 0.5]], np.float32)
    first = np.zeros(1, np.int64)
    factors.take_steps(first, first, np.ones(1, bool), person, item, 0.1, 0.2)
    assert [*person[0], *item[0]] == pytest.approx([0.9925, 0.515, 0.295, 0.515])


def test_sgd_agrees_with_plain_numpy():
    random = np.random.default_rng(0)
    people, items = random.random((2, 10, 4), np.float32) / 2
    who, what, target = (
        random.integers(10, size=500),
        random.integers(10, size=500),
        random.random(500) < 0.4,
    )
    p, q = people.astype(float), items.astype(float)
    for u, i, y in zip(who, what, target, strict=True):
        error = y - p[u] @ q[i]
        p[u], q[i] = (
            p[u] + 0.05 * (error * q[i] - 0.01 * p[u]),
            q[i] + 0.05 * (error * p[u] - 0.01 * q[i]),
        )
    factors.take_steps(who, what, target, people, items, 0.05, 0.01)
    assert people @ items.T == pytest.approx(p @ q.T, abs=1e-5)


def test_als_on_one_like_worked_by_hand():
    # 5 (1 - x)^2 + 2 * penalty * x is least at x = 1 - penalty / 5.
    one = sparse.csr_array(np.ones((1, 1), np.float32))
    people, items = factors.alternate(one, 1, 2, 4, 50, 0, 1, stop_flag())
    assert (people @ items.T).item() == pytest.approx(0.6, abs=1e-4)


def test_als_reaches_the_optimum_of_exact_least_squares():
    opinions = random_likes(40, 25) * np.random.default_rng(1).choice([-1, 0.5, 1], (40, 25))
    weights, target = 1 + 4 * np.abs(opinions), opinions > 0

    def solve(weights, target, other):
        return np.array([
            np.linalg.solve(other.T * w @ other + 12 * np.eye(12), other.T @ (w * y))
            for w, y in zip(weights, target, strict=True)
        ])  # fmt: skip

    q = np.random.default_rng(2).random((25, 12))
    for _ in range(150):
        p = solve(weights, target, q)
        q = solve(weights.T, target.T, p)
    matrix = sparse.csr_array(opinions.astype(np.float32))
    people, items = factors.alternate(matrix, 12, 12, 4, 150, 0, 1, stop_flag())
    assert people @ items.T == pytest.approx(p @ q.T, abs=2e-3)


def test_diverging_factors_are_an_error(clubs, train):
    with pytest.raises(duckdb.Error, match=r"diverged\. Lower `learning_rate`"):
        train("seen", "algorithm := 'lfm', options := {learning_rate: 50}")


def test_the_papers_blend_weighs_item_cf_and_fills_in_from_lfm(clubs, train, ask):
    train("seen", "options := {method: 'paper', item_cf_weight: 0.7, neighbours: 1}")
    train("seen", "algorithm := 'item_cf', options := {neighbours: 1}", into="near")
    train("seen", "algorithm := 'lfm', options := {solver: 'sgd'}", into="latent")
    blend, near, latent = (scores(ask, name) for name in ("model", "near", "latent"))
    own = [pair for pair in blend if pair[0] == 0]
    found, rest = [p for p in own if near[p] > 0], [p for p in own if near[p] == 0]
    assert found and own == found + rest
    assert rest == sorted(rest, key=latent.get, reverse=True)
    # The fill-ins show LFM's scaling, and what is left of a blended score is ItemCF's.
    line = np.polyfit([latent[p] for p in rest], [blend[p] + 1 for p in rest], 1)
    shares = [(blend[p] - 0.3 * np.polyval(line, latent[p])) / near[p] for p in found]
    assert shares == pytest.approx([shares[0]] * len(found), abs=1e-4) and 0 < shares[0] < 0.701


def test_the_blend_records_what_it_chose(clubs, train, ask):
    train("seen", "options := {factors: 4}")
    chosen = json.loads(ask("select chosen from model")[0][0])
    assert sum(member["weight"] for member in chosen.values()) == pytest.approx(1, abs=0.01)
    assert chosen["lfm"]["factors"] == 4
    assert chosen["popular"]["held_out_ndcg"] < chosen["ease"]["held_out_ndcg"]


def test_ease_on_the_first_items_ignores_the_rest():
    # Everyone has as many likes, and so the same say with or without the other items.
    likes = np.random.default_rng(0).permuted(np.tile(np.float32([1, 0, 0]), (90, 2, 4)), axis=2)
    sketch = ease_links(sparse.csr_array(likes.reshape(90, 24)), 10, 1, most_items=12).toarray()
    alone = ease_links(sparse.csr_array(likes[:, 0]), 10, 1).toarray()
    assert sketch == pytest.approx(np.pad(alone, (0, 12)), abs=1e-6) and alone.any()


def test_als_goes_on_from_a_start_of_its_own_shape():
    likes = sparse.csr_array(random_likes(60, 30))

    def fit(width, epochs, start=None):
        return factors.alternate(likes, width, 1, 4, epochs, 0, 1, stop_flag(), start)

    def product(found):
        return found[0] @ found[1].T

    settled = fit(4, 200)
    before = product(settled)
    warm, cold = (np.abs(product(fit(4, 2, start)) - before).mean() for start in (settled, None))
    assert warm < cold / 5 and (product(settled) == before).all()
    assert (product(fit(6, 8, settled)) == product(fit(6, 8))).all()


def test_the_economies_of_large_tables_keep_the_accuracy(clubs, train, ask, monkeypatch):
    def ndcg(seed):
        train("seen", f"options := {{members: ['lfm', 'ease'], seed: {seed}}}")
        return ask("select value from evaluate_recommender('model', 'later') where metric = 'ndcg'")

    [(thorough,)] = ndcg(0)
    monkeypatch.setattr(tuning, "_ENOUGH_HELD_OUT", 100)
    monkeypatch.setattr(tuning, "_SKETCH_ITEMS", 40)
    monkeypatch.setattr(selection, "PRUNED_FROM", 0)
    # So few held-out likes make any one search noisy.
    assert np.mean([ndcg(seed) for seed in range(6)]) > 0.95 * thorough
    assert "items" not in ask("select chosen from model")[0][0]


@pytest.mark.parametrize("floor", [-np.inf, 0, 28])
@pytest.mark.parametrize("k", [1, 7, 40, 999])
def test_the_best_columns_are_those_of_a_stable_sort(k, floor):
    random = np.random.default_rng(k)
    block = random.integers(30, size=(50, 200)).astype(np.float32)
    block[::2] *= random.choice([-1, 0], (25, 200))
    order = np.argsort(-block, kind="stable")[:, :k]
    ordered = np.take_along_axis(block, order, 1)
    columns, found = selection.best(block, k, floor)
    assert (columns == np.where(ordered > floor, order, -1)).all()
    assert (found == np.maximum(ordered, floor)).all()


@pytest.mark.parametrize("people", ["[0, 1, 500, 999]", "null"])
@pytest.mark.parametrize("extra", ["3", "30", "3, items := '(from range(10, 62))'", "100"])
def test_ruling_items_out_unscored_changes_no_list(clubs, train, ask, monkeypatch, extra, people):
    monkeypatch.setattr(tuning, "_ERRORS_TO_BLEND", 0)
    rated = "(select *, 5 as stars from seen union all values (1, 60, 1), (500, 61, 1))"
    train(rated, "'stars', options := {factors: 8, members: ['lfm', 'ease', 'popular']}")
    assert json.loads(ask("select chosen from model")[0][0])["lfm"]["weight"] > 0
    call = f"from recommend('model', {extra}, people := {people})"
    expected = [(*row[:3], pytest.approx(row[3], abs=1e-5), row[4]) for row in ask(call)]
    monkeypatch.setattr(ranking, "PRUNED_FROM", 0)
    assert ask(call) == expected


def test_the_default_beats_ease_tuned_on_the_test_rows(public_data, train, ask):
    path = public_data / "tasks/likes_foodcom.parquet"
    train(f"(from '{path}' where not is_test)")
    [(value,)] = ask(
        f"select value from evaluate_recommender('model', $$(from '{path}' where is_test)$$) "
        "where metric = 'ndcg'"
    )
    assert value >= 0.121


def test_customers_also_bought_the_rest_of_the_set(public_data, train, ask):
    path = public_data / "customers/online_retail/online_retail.parquet"
    sold = f"(select CustomerID as person, StockCode as item from '{path}' where Quantity > 0)"
    train(sold, "algorithm := 'item_cf', options := {neighbours: 10}")
    # The green Regency teacup, then the pink one and the one with roses.
    found = ask("select similar_item from similar_items('model', 2) where item = '22697'")
    assert found == [("22698",), ("22699",)]


def test_every_option_is_documented():
    page = (Path(__file__).parents[2] / "docs/recommenders.md").read_text(encoding="utf-8")
    names = [*ALGORITHMS, *ALGORITHMS["blend"].model_fields]
    assert [name for name in names if f"`{name}`" not in page] == []
