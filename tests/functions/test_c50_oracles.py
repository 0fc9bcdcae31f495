"""C5.0 beside plain NumPy, the power paper's figures, and the stored results of R's C50."""

import csv
from itertools import pairwise

import numpy as np
import pytest
from scipy.stats import entropy

from duckgrove.udf.models.algorithm import Examples
from duckgrove.udf.models.model import Feature
from duckgrove.udf.trees.c50 import induction
from duckgrove.udf.trees.c50.boosting import reweighted
from duckgrove.udf.trees.c50.draft import OFFER, Draft
from duckgrove.udf.trees.c50.options import C50Options
from duckgrove.udf.trees.c50.problem import pose


def posed(values, labels, kind="number", weights=None, **options):
    feature = Feature("x", "DOUBLE", kind, ("a", "b", "c") * (kind != "number"))
    side = {} if weights is None else {"weights": weights}
    classes = tuple(map(str, range(max(labels) + 1)))
    inputs = np.array(values, float)[:, None]
    examples = Examples(inputs, np.array(labels), (feature,), classes, side, 1, np.zeros(1, bool))
    return pose(examples, C50Options(**options), None)


def best_offer(problem, cases):
    offers = np.zeros(1, OFFER)
    induction.rate(
        problem, cases, cases.every_row(), problem.usable, offers, np.empty((1, 3, 2), np.int32)
    )
    return offers[0]


@pytest.mark.parametrize(
    ("criterion", "gain", "ratio"),
    [("entropy", 0.24675, 0.15643), ("log_free", 0.11633 / np.log(2), 0.17538)],
)
def test_the_gain_of_three_branches(criterion, gain, ratio):
    values = [0] * 5 + [1] * 4 + [2] * 5
    labels = [0, 0, 1, 1, 1] + [0] * 4 + [0, 0, 0, 1, 1]
    offer = best_offer(*posed(values, labels, "category", criterion=criterion))
    assert (offer["gain"], offer["gain"] / offer["spread"]) == pytest.approx(
        (gain, ratio), abs=2e-5
    )


@pytest.mark.parametrize(
    ("size", "errors", "expected"), [(6, 0, 1.238), (9, 0, 1.285), (1, 0, 0.75), (16, 1, 2.512)]
)
def test_a_leafs_expected_errors_match_quinlans_book(size, errors, expected):
    problem, cases = posed([0] * size, [0] * (size - errors) + [1] * errors)
    draft = Draft.seed(1 + errors)
    induction.arrive(problem, draft, 0, cases, cases.every_row(), 0)
    assert draft.nodes["estimate"][0] == pytest.approx(expected, rel=0.003)


@pytest.mark.parametrize("copies", [1, 500])
@pytest.mark.parametrize(
    ("kind", "values", "levels", "codes"),
    [
        ("number", [7, np.nan, -2, 7, 0.5], [-2, 0.5, 7], [3, 0, 1, 3, 2]),
        ("category", [2, np.nan, 0, 1, 2], [0, 1, 2], [3, 0, 1, 2, 3]),
        ("category", [2, 2, 0, 0, 2], [0, 1, 2], [3, 3, 1, 1, 3]),
    ],
)
def test_few_rows_and_many_are_coded_alike(copies, kind, values, levels, codes):
    problem, cases = posed(values * copies, [0, 1, 0, 1, 0] * copies, kind)
    assert problem.levels.tolist() == [-np.inf, *levels]
    assert cases.codes.tolist() == [codes * copies]


@pytest.mark.parametrize("seed", range(30))
def test_the_best_cut_matches_a_plain_search(seed):
    random = np.random.default_rng(seed)
    size, levels = [30, 200, 1500][seed % 3], [4, 40, 100_000][seed // 3 % 3]
    values = random.integers(levels, size=size).astype(float)
    labels = np.digitize(values / levels + random.normal(0, 0.2, size), [0.3, 0.7])
    values[random.random(size) < 0.1 * (seed % 2)] = np.nan
    problem, cases = posed(
        values, labels, weights=random.random(size) + 0.1 if seed >= 15 else None
    )
    weights, known = cases.weights, ~np.isnan(values)

    def bits(side):
        return weights[side].sum() * entropy(np.bincount(labels[side], weights[side]), base=2)

    least, distinct = max(2, min(25, 0.1 * weights[known].sum() / 3)), np.unique(values[known])
    cuts = [
        (bits(known) - bits(values <= low) - bits(values > low), high - low, low)
        for low, high in pairwise(distinct)
        if min(weights[values <= low].sum(), weights[values > low].sum()) >= least
    ]
    gain, gap, low = max(cuts, key=lambda cut: round(cut[0], 6))
    sides = [weights[side].sum() for side in (values <= low, values > low, ~known)]
    offer = best_offer(problem, cases)
    assert problem.levels[offer["cut"]] == low
    assert offer["gain"] * size == pytest.approx(
        gain - np.log2(min(len(cuts), np.ptp(distinct) / gap))
    )
    assert offer["spread"] == pytest.approx(entropy(sides, base=2))


def test_boosting_moves_a_quarter_of_the_lead():
    # Right 8, wrong 4: each wrong case gains half of 1, and the right ones keep 7/8.
    moved = reweighted(np.array([6.0, 2, 3, 1]), np.array([False, False, True, True]), np.ones(4))
    assert moved == pytest.approx([5.25, 1.75, 3.5, 1.5])


@pytest.mark.parametrize(
    ("options", "accuracy", "size"),
    [
        ("null", "tree_accuracy", "tree_leaves"),
        ("{rules: true}", "rules_accuracy", "rules_count"),
        ("{trials: 10}", "boost10_accuracy", None),
    ],
)
def test_as_accurate_and_as_small_as_r(db, public_data, options, accuracy, size):
    gaps, ratios = [], []
    for stored in csv.DictReader(
        (public_data / "tasks/c50_reference.csv").read_text().splitlines()
    ):
        if options != "null" and stored["set"] in ("adult", "letter"):
            continue
        db.execute(
            "create or replace table t as select * exclude file_row_number, file_row_number % 5 as fold "
            "from read_parquet(?, file_row_number = true)",
            [str(public_data / "uci" / f"{stored['set']}.parquet")],
        )
        db.execute(f"""
            create or replace table model as from train_classifier(
                '(select t.* replace (k as fold) from t, range(5) r(k) where fold <> k)', 'class',
                group_by := ['fold'], options := {options})
        """)
        [(ours,)] = db.sql(
            "select avg((prediction = class)::int) from predict('model', 't')"
        ).fetchall()
        gaps.append(ours - float(stored[accuracy]))
        if size:
            [(count,)] = db.sql("select count(*) / 5 from rules('model')").fetchall()
            ratios.append(count / float(stored[size]))
    assert np.mean(gaps) >= -0.003
    if size:
        assert min(gaps) >= -0.03
        assert np.exp(np.log(ratios).mean()) <= 1.15
