"""Stored models against the libraries that fitted them, and on awkward input."""

import subprocess
import sys
import threading
import warnings
from dataclasses import replace

import duckdb
import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import Ridge, RidgeCV
from xgboost import XGBRegressor

from duckgrove.errors import GroveError
from duckgrove.udf.learners import boosting, encoding, network, svm
from duckgrove.udf.learners.learner import Encoded
from duckgrove.udf.learners.libraries import quiet_libraries
from duckgrove.udf.models.algorithm import UNSEEN, Examples, find_algorithm
from duckgrove.udf.models.model import Feature, Model

FEATURES = (
    Feature("a", "DOUBLE", "number"),
    Feature("b", "DOUBLE", "number"),
    Feature("c", "VARCHAR", "category", tuple("pqrs")),
)
QUICK = {
    "random_forest": {"n_estimators": 10},
    "xgboost": {"n_estimators": 10},
    "mlp": {"epochs": 20},
    "ridge": {},
    "svm": {},
}
KINDS = [(name, 3) for name in ("random_forest", "xgboost", "mlp")] + [("ridge", 0), ("svm", 0)]


def generated(classes, count=300):
    random = np.random.default_rng(classes)
    # Tenths, so that new rows fall on the cuts between odd ones.
    a = (2 * random.integers(0, 30, count) + 1) / 10
    inputs = np.column_stack([a, random.normal(size=count), random.integers(0, 4, count)])
    target = a / 2 + inputs[:, 1] + (inputs[:, 2] == 1) + random.normal(size=count)
    if classes:
        target = np.argsort(np.argsort(target)) * classes // count
    inputs[random.random(inputs.shape) < [0.1, 0, 0.1]] = np.nan
    labels = tuple(map(str, range(classes)))
    return Examples(inputs, target, FEATURES, labels, {}, 2, np.zeros(1, bool))


def fit(name, examples, **given):
    task = "classifier" if examples.classes else "regressor"
    algorithm = find_algorithm(task, name)
    options = algorithm.options(**QUICK[name] | given)
    model = Model(name, task, "y", "", {}, (), (), features=FEATURES, classes=examples.classes)
    model.arrays = algorithm.fit(examples, options)
    return algorithm, options, Model.from_bytes(model.to_bytes(), 1)


def library_answers(name, examples, options, matrix):
    is_classes = bool(examples.classes)
    if name == "random_forest":
        kind = RandomForestClassifier if is_classes else RandomForestRegressor
        is_capped = options.max_samples < len(examples.target)
        own = kind(
            10, max_features=3, random_state=0,
            min_samples_leaf=options.min_samples_leaf, max_depth=options.max_depth,
            max_leaf_nodes=options.max_leaves if is_capped else None,
            max_samples=options.max_samples if is_capped else None,
        ).fit(examples.inputs, examples.target)  # fmt: skip
    elif name == "xgboost":
        inputs = boosting.library_inputs(matrix, examples.columns)
        # An unseen category raises no flag, and to the library it is one that no test names.
        inputs[~matrix[:, 2:].any(axis=1), 2] = 5
        answers = boosting.boost(examples, options).inplace_predict(inputs).astype(float)
        return np.column_stack([1 - answers, answers]) if len(examples.classes) == 2 else answers
    elif name == "ridge":
        own = RidgeCV(np.logspace(-3, 4, 15)) if options.alpha is None else Ridge(options.alpha)
        own.fit(examples.inputs, examples.target)
    else:
        fitter = {"mlp": network.fit_network, "svm": svm.fit_svm}[name]
        own = fitter(examples, options)
    return own.predict_proba(matrix) if is_classes else own.predict(matrix)


@pytest.mark.parametrize(
    ("name", "classes", "count", "given", "tolerance"),
    [
        ("random_forest", 3, 300, {"max_features": 3}, 0),
        ("random_forest", 0, 300, {"max_features": 3}, 0),
        ("random_forest", 2, 300, {"max_features": 3, "max_leaves": 9, "max_samples": 99}, 0),
        ("random_forest", 0, 300, {"max_features": 3, "max_depth": 5, "min_samples_leaf": 7}, 0),
        ("xgboost", 0, 300, {}, 0),
        # The library takes its last step, from logits to probabilities, in float32.
        ("xgboost", 2, 300, {}, 2e-7),
        ("xgboost", 4, 300, {}, 2e-7),
        ("mlp", 2, 300, {}, 1e-12),
        ("mlp", 3, 2_500, {"hidden": [8, 5], "epochs": 3}, 1e-12),
        ("ridge", 0, 300, {}, 1e-12),
        ("ridge", 0, 300, {"alpha": 5}, 1e-12),
        # Fewer rows than columns.
        ("ridge", 0, 4, {}, 1e-12),
        ("ridge", 0, 4, {"alpha": 5}, 1e-12),
        ("svm", 0, 300, {}, 1e-12),
    ],
)
def test_a_stored_model_answers_as_the_library_does(name, classes, count, given, tolerance):
    examples = generated(classes, count).in_canonical_order()
    algorithm, options, model = fit(name, examples, **given)
    random = np.random.default_rng(9)
    new = np.column_stack(
        [random.integers(0, 60, 900) / 10, random.normal(size=900), random.integers(0, 4, 900)]
    )
    new[random.random(new.shape) < 0.1] = np.nan
    new[:50, 2] = UNSEEN
    new = np.vstack([new, examples.inputs])

    columns, (center, scale, *_) = model.arrays["columns"], model.arrays["target_scale"]
    target = examples.target if classes else (examples.target - center) / scale
    encoded = replace(examples, inputs=encoding.encode(examples.inputs, columns), target=target)
    encoded = Encoded(**vars(encoded), columns=columns)
    with quiet_libraries():
        expected = library_answers(name, encoded, options, encoding.encode(new, columns))
    found = algorithm.scorer([model])(new, np.zeros(len(new), int)).values
    expected = expected.reshape(found.shape) * scale + center
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)
    # Trees are walked in another way for a few rows.
    few = algorithm.scorer([model])(new[:60], np.zeros(60, int)).values
    np.testing.assert_array_equal(few, found[:60])


def test_boosting_on_category_codes_learns_what_it_would_from_their_flags():
    random = np.random.default_rng(0)
    # The last has too many categories for each to get a flag.
    sizes = [1, 2, 7, 90]
    features = tuple(
        Feature(f"c{n}", "VARCHAR", "category", tuple(map(str, range(n)))) for n in sizes
    )
    codes = random.integers(0, sizes, (2_000, 4))
    target = random.normal(size=90)[codes].sum(axis=1) + random.normal(size=2_000)
    inputs = np.where(random.random(codes.shape) < [0, 0, 0.1, 0.1], np.nan, codes)
    examples = Examples(inputs, target, features, (), {}, 1, np.zeros(1, bool))
    options = boosting.BoostingRegressionOptions(n_estimators=10, learning_rate=0.3, subsample=1)
    model = Model("xgboost", "regressor", "y", "", {}, (), (), features=features)
    model.arrays = boosting.REGRESSOR.fit(examples, options)
    found = boosting.REGRESSOR.scorer([model])(inputs, np.zeros(2_000, int)).values[:, 0]

    flags = encoding.encode(inputs, model.arrays["columns"])
    own = XGBRegressor(n_estimators=10, learning_rate=0.3, base_score=0, n_jobs=1)
    expected = own.fit(flags, (target - target.mean()) / target.std()).predict(flags)
    np.testing.assert_allclose(found, expected * target.std() + target.mean(), atol=1e-5)


@pytest.mark.parametrize(("name", "classes"), [("mlp", 3), ("ridge", 0), ("svm", 0)])
def test_importance_is_how_far_predictions_move_when_a_feature_is_shuffled(name, classes):
    examples = generated(classes, 80).in_canonical_order()
    algorithm, _, model = fit(name, examples, **{"hidden": [6, 4]} if classes else {})
    score, which = algorithm.scorer([model]), np.zeros(80, int)
    rows = examples.inputs[np.random.default_rng(0).permutation(80)]
    for place, found in enumerate(algorithm.importance(model)):
        shuffled = rows.copy()
        shuffled[:, place] = np.roll(rows[:, place], 1)
        moved = score(shuffled, which).values - score(rows, which).values
        assert found * model.arrays["target_scale"][1] == pytest.approx(np.sqrt((moved**2).mean()))


def test_an_svm_is_left_behind_on_ctrl_c(monkeypatch):
    examples, released, daemons = generated(0, 20), threading.Event(), []

    def endless_fit(*_):
        daemons.append(threading.current_thread().daemon)
        examples.stop[0] = True
        released.wait(10)

    monkeypatch.setattr("sklearn.svm.SVR.fit", endless_fit)
    with pytest.raises(GroveError, match="Interrupted"):
        fit("svm", examples)
    released.set()
    assert daemons == [True]


def test_encoding_by_hand():
    inputs = np.array([[1, 7, 0], [3, 7, 2], [np.nan, 7, np.nan]])
    new = np.array([[4, 8, 2], [np.nan, 7, UNSEEN], [2, 7, np.nan]])
    columns = encoding.learn_columns(inputs, FEATURES, for_trees=False)
    # a, a is missing, c = p, c = r, c is missing; b is constant.
    assert encoding.encode(new, columns).tolist() == [
        [2, 0, 0, 1, 0], [0, 1, 0, 0, 0], [0, 0, 0, 0, 1],
    ]  # fmt: skip


@pytest.mark.parametrize(("name", "classes"), KINDS)
def test_damaged_arrays_are_refused(name, classes):
    algorithm, _, model = fit(name, generated(classes, 60))
    harmed = []
    for key, array in model.arrays.items():
        if key != "importance":
            harmed += [{key: array[:0]}, {key: array[None]}, {key: None}]
        for field in {"feature", "left", "right", "output"} & set(array.dtype.names or ()):
            harmed.append({key: array.copy()})
            harmed[-1][key][field][0] = 30_000
    if "nodes" in model.arrays:
        harmed.append({"nodes": model.arrays["nodes"].copy()})
        harmed[-1]["nodes"]["left"][0] = 0
    for change in harmed:
        with pytest.raises(GroveError, match="damaged"):
            algorithm.scorer([replace(model, arrays=model.arrays | change)])


@pytest.mark.parametrize("name", ["random_forest", "xgboost", "mlp"])
def test_a_raised_stop_flag_ends_a_fit(name):
    examples = replace(generated(3, 2_500), stop=np.ones(1, bool))
    with pytest.raises(GroveError, match="Interrupted"):
        fit(name, examples, **{"epochs" if name == "mlp" else "n_estimators": 5_000})


def test_boosting_on_two_threads_gives_the_model_of_one():
    examples = generated(2, 25_000)
    one, two = (fit("xgboost", replace(examples, threads=n))[2] for n in (1, 2))
    assert one.to_bytes() == two.to_bytes()


@pytest.mark.parametrize("name", ["random_forest", "xgboost", "mlp"])
def test_many_classes_are_learned_with_no_warning(db, name):
    db.execute("create table t as select 'k' || n % 40 as x, n % 40 as y from range(70) t(n)")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        [(accuracy,)] = db.sql(f"""
            with model as (from train_classifier('t', 'y', '{name}'))
            select avg((prediction = y)::int) from predict('model', 't')
        """).fetchall()
    assert accuracy > 0.9 and not caught


@pytest.mark.parametrize(
    "x",
    ["n * 1e-12", "n * 1e300", "1e12 + n", "timestamp '2026-01-01' + to_seconds(n)"],
)
@pytest.mark.parametrize("name", ["random_forest", "xgboost"])
def test_trees_tell_apart_what_float32_would_not(db, name, x):
    db.execute(f"create table t as select {x} as x, n >= 13 as y from range(30) t(n), range(5)")
    db.execute(
        f"create table m as from train_classifier('t', 'y', '{name}', options := {{n_estimators: 9}})"
    )
    assert db.sql("select bool_and(prediction = y) from predict('m', 't')").fetchall() == [(True,)]


def test_rare_categories_are_pooled_and_the_user_is_told(db):
    db.execute("create table t as select 'k' || n % 1500 as x, n % 2 as y from range(1600) t(n)")
    assert db.sql("select note from train_regressor('t', 'y', 'ridge')").fetchall() == [
        ("the rarer categories are pooled in: x",)
    ]


def test_models_past_the_size_limit_are_refused(shoppers, monkeypatch):
    monkeypatch.setattr("duckgrove.udf.models.training.MAX_MODEL_BYTES", 1_000)
    with pytest.raises(duckdb.Error, match="fewer groups"):
        shoppers.execute("from train_classifier('shoppers', 'y', 'random_forest')")


def test_scoring_imports_no_learning_library(shoppers, tmp_path):
    calls = [f"train_classifier('shoppers', 'y', '{name}')" for name in ("xgboost", "mlp")]
    calls += [
        f"train_regressor('shoppers', 'spend', '{n}')" for n in ("random_forest", "ridge", "svm")
    ]
    for place, call in enumerate([*calls, "shoppers"]):
        shoppers.execute(f"copy (from {call}) to '{tmp_path}/{place}.parquet'")
    script = """
import sys, duckgrove
db = duckgrove.connect().execute("set enable_progress_bar = false")
for place in range(5):
    assert len(db.sql(f"from predict('{place}.parquet', '5.parquet')").fetchall()) == 600
print({"sklearn", "xgboost"} & set(sys.modules))
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.strip() == "set()"
