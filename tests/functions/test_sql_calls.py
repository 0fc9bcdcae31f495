"""How the functions behave as part of a query, whatever the algorithm."""

import gc
from concurrent.futures import ThreadPoolExecutor

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import duckgrove
from duckgrove.udf.models.model import Model, pack, unpack

TRAIN = "train_classifier('weather', 'play', algorithm := 'id3')"


@pytest.fixture
def trained(weather):
    weather.execute(f"create table model as from {TRAIN}")
    return weather


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("'play', algorithm := 'idd3'", "Unknown algorithm 'idd3'. Did you mean 'id3'"),
        ("'play', algorithm := 'id3', options := {min_suport: 1}", "Did you mean 'min_support'"),
        ("'play', algorithm := 'id3', options := {bins: 1}", "Option 'bins' cannot be 1"),
        ("'play', options := 5", "options must be a struct"),
        ("'plya'", "Unknown column 'plya'. Did you mean 'play'"),
        ("'play', features := ['outlok']", "Did you mean 'outlook'"),
        ("'play', exclude := ['windi']", "Did you mean 'windy'"),
        ("'play', group_by := ['windi']", "Did you mean 'windy'"),
        ("'play', features := ['play', 'windy']", "cannot be in `features`"),
        ("null", "`target` must name a column"),
    ],
)
def test_a_wrong_argument_is_named(weather, arguments, message):
    with pytest.raises(duckdb.Error, match=message):
        weather.sql(f"from train_classifier('weather', {arguments})").fetchall()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("weather", "must hold model rows"),
        ("(from model where false)", "`model` has no rows"),
        ("(from model union all from model)", "more than one model"),
        ("(select * replace (99 as format_version) from model)", "format 99"),
        (
            "(select * replace (struct_update(grove_model, data := grove_model.data[:-9]) "
            "as grove_model) from model)",
            "damaged",
        ),
    ],
)
def test_a_wrong_model_is_refused(trained, model, message):
    with pytest.raises(duckdb.Error, match=message):
        trained.sql(f"from predict('{model}', 'weather')").fetchall()


def test_a_tree_that_points_outside_itself_never_reaches_a_kernel(trained):
    [(data,)] = trained.sql("select grove_model.data from model").fetchall()
    model = Model.from_bytes(data, 1)
    model.arrays["nodes"] = model.arrays["nodes"].copy()
    model.arrays["nodes"]["first_child"][0] = 10**6
    trained.execute(
        "update model set grove_model = struct_update(grove_model, data := ?)", [model.to_bytes()]
    )
    with pytest.raises(duckdb.Error, match="damaged"):
        trained.sql("from predict('model', 'weather')").fetchall()


def test_ctes_frames_files_and_views_are_all_data(trained, tmp_path):
    trained.execute(f"copy weather to '{tmp_path}/w.csv'; copy weather to '{tmp_path}/w.parquet'")
    trained.register("frame", trained.table("weather").df())
    trained.execute("create view scored as from predict('model', 'weather')")
    expected = trained.sql("select prediction from scored").fetchall()
    assert expected == trained.sql("select play from weather").fetchall()
    for data in ("h", "frame", "main.weather", f"{tmp_path}/w.csv", f"{tmp_path}/w.parquet"):
        query = f"with h as (from weather), r as (from {TRAIN}) select prediction from predict('r', '{data}')"
        assert trained.sql(query).fetchall() == expected


def test_a_users_names_are_not_captured_and_old_outputs_are_replaced(trained):
    data = "(select *, 1 as r, 2 as key, 3 as Prediction, 4 as note, 5 as grove_model from weather)"
    scored = trained.sql(f"from predict('model', '{data}')")
    assert scored.columns[5:] == [
        "r",
        "key",
        "grove_model",
        "prediction",
        "probability",
        "rule_id",
        "note",
    ]
    assert scored.fetchall()[0][5:9] == (1, 2, 5, "N")


def test_group_keys_lead_in_their_own_types_whatever_their_names(weather):
    weather.execute("""
        create table keyed as select *, windy as model, 1.50 as status, date '2026-01-02' as "日 期"
        from weather;
        create table models as
        from train_classifier('keyed', 'play', group_by := ['model', 'status', '日 期']);
    """)
    for call in ("models", "rules('models')", "evaluate('models', 'keyed')", "model_sql('models')"):
        result = weather.sql(f"from {call}")
        assert result.columns[:3] == ["model", "status", "日 期"]
        assert list(map(str, result.types[:3])) == ["BOOLEAN", "DECIMAL(3,2)", "DATE"]
        assert {row[0] for row in result.fetchall()} == {True, False}


def test_training_sees_an_open_transaction_and_rolls_back_with_it(weather):
    weather.execute(f"begin; delete from weather where windy; create table model as from {TRAIN}")
    assert weather.sql("select rows_used from model").fetchall() == [(8,)]
    weather.execute("rollback")
    assert weather.sql("show tables").fetchall() == [("weather",)]


def test_explain_does_not_train(weather):
    assert weather.sql("explain from train_classifier('(from weather limit 0)', 'play')").fetchall()


def test_it_writes_nothing_and_works_read_only_on_cursors_and_threads(trained, tmp_path):
    path = tmp_path / "mine.duckdb"
    trained.execute(f"attach '{path}'; copy from database memory to mine; detach mine")
    before = path.read_bytes()
    with duckgrove.connect(path, read_only=True) as first, duckgrove.connect(path, True) as second:
        first.close()
        gc.collect()

        def count(_):
            cursor = duckgrove.register(duckgrove.register(second.cursor()))
            return cursor.sql(
                "select count(prediction) from predict('model', 'weather')"
            ).fetchall()

        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(count, range(4))) == [[(14,)]] * 4
    assert path.read_bytes() == before


def test_large_text_buffers_work(trained):
    trained.execute("set arrow_large_buffer_size = true")
    assert trained.sql(f"from {TRAIN}").fetchall() == trained.sql("from model").fetchall()


def test_cents_are_read_as_duckdb_reads_them(db, disagreements):
    db.execute("""
        create table t as select (n / 100)::decimal(18, 2) as x, n % 2 as y from range(900) t(n);
        create table model as from train_classifier(
            't', 'y', algorithm := 'id3', options := {bins: 1000, min_support: 0});
    """)
    assert disagreements("model", "t") == 0
    assert (
        db.sql(
            "from predict('model', '(select x::double x, y from t)') where prediction <> y"
        ).fetchall()
        == []
    )


def test_metrics_agree_with_scikit_learn(shoppers):
    shoppers.execute("""
        create table model as from train_classifier('shoppers', 'y');
        create table numbered as select rowid as n, * from shoppers;
    """)
    scored = shoppers.sql("from predict('model', 'numbered')").df()
    chances = shoppers.sql("from class_probabilities('model', 'numbered')").df()
    chances = chances.pivot(index="n", columns="label", values="probability")
    y, said = scored.y, scored.prediction
    expected = {
        ("accuracy", None): metrics.accuracy_score(y, said),
        ("balanced_accuracy", None): metrics.balanced_accuracy_score(y, said),
        ("auc", None): metrics.roc_auc_score(y, chances, multi_class="ovr"),
        ("log_loss", None): metrics.log_loss(y, chances),
    }
    by_class = metrics.precision_recall_fscore_support(y, said, labels=chances.columns)
    for name, values in zip(("precision", "recall", "f1"), by_class, strict=False):
        expected |= {(name, label): v for label, v in zip(chances.columns, values, strict=True)}
    found = shoppers.sql("from evaluate('model', 'shoppers')").fetchall()
    assert {(m, label): v for m, v, _, label in found} == pytest.approx(expected)
    shares = y.value_counts(normalize=True)
    assert [row[2] for row in found[:4]] == pytest.approx(
        [shares.max(), 1 / 3, 0.5, -(shares * np.log(shares)).sum()]
    )
    counts = shoppers.sql("from confusion('model', 'shoppers')").fetchall()
    assert {(a, p): n for a, p, n in counts} == pd.Series(
        zip(y, said, strict=True)
    ).value_counts().to_dict()


def test_a_class_that_training_never_saw_counts_as_wrong(trained):
    data = "(select * replace (if(windy, ''?'', play) as play) from weather)"
    found = trained.sql(f"select value from evaluate('model', '{data}') where metric = 'accuracy'")
    assert found.fetchall() == [(8 / 14,)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("train_recommender('weather', 'outlok', 'plai')", "Did you mean 'outlook'"),
        ("train_classifier('weather', 'plai', features := ['outlok'])", "Did you mean 'play'"),
        ("forecast('weather', 'outlook', 'zz')", r"windy, play\."),
    ],
)
def test_names_that_all_miss_get_the_users_own_columns_offered(weather, call, message):
    with pytest.raises(duckdb.Error, match=message):
        weather.sql(f"from {call}").fetchall()


def test_an_updated_model_has_the_columns_of_a_trained_one(weather):
    weather.execute("""
        alter table weather rename outlook to status;
        create table m as from train_classifier('weather', 'play', 'ftrl', group_by := ['status'])
    """)
    updated = weather.sql("from update_model('m', 'weather')").columns
    assert "model_status" in updated and updated == weather.table("m").columns


@pytest.mark.parametrize("call", ["train_classifier", "cross_validate"])
def test_a_key_that_is_an_untyped_null_is_one_group(weather, call):
    data = "'(select *, null as shop from weather)'"
    found = weather.sql(f"select distinct shop from {call}({data}, 'play', group_by := 'shop')")
    assert found.fetchall() == [(None,)]


def test_a_reports_column_gives_way_to_a_key_of_its_name(weather):
    weather.execute("""
        create table models as from train_classifier(
            '(select *, 7 as prediction, 8 as lift_1 from weather)', 'play',
            group_by := ['prediction', 'lift_1']
        )
    """)
    found = weather.sql("select distinct prediction, lift_1, model_prediction from rules('models')")
    assert sorted(found.fetchall()) == [(7, 8, "N"), (7, 8, "P")]


@pytest.mark.parametrize("missing", ["task", "classes", "features", "arrays"])
def test_a_model_with_a_right_checksum_and_a_missing_field_is_damaged(trained, missing):
    fields = unpack(trained.sql("select grove_model.data from model").fetchall()[0][0], 1)
    del fields[missing]
    forged = [pack(fields)]
    trained.execute("update model set grove_model = struct_update(grove_model, data := ?)", forged)
    with pytest.raises(duckdb.Error, match="damaged"):
        trained.sql("from predict('model', 'weather')").fetchall()


@pytest.mark.parametrize(
    ("training", "use"),
    [
        ("train_classifier('t', 'y', group_by := 'shop')", "predict('{}', 't')"),
        ("train_classifier('t', 'price')", "rules('{}')"),
        ("train_classifier('t', 'day', algorithm := 'ftrl')", "class_probabilities('{}', 't')"),
        ("train_regressor('t', 'price', algorithm := 'ridge')", "predict('{}', 't')"),
        ("train_recommender('t', 'y', 'day', algorithm := 'popular')", "recommend('{}')"),
    ],
)
def test_a_model_answers_the_same_after_a_data_frame(db, training, use):
    db.execute(f"""
        create table t as
        select range % 2 as shop, range % 3 * 4000000000 as y,
            (range % 3 * 9.25)::decimal(9, 2) as price, date '2026-01-01' + (range % 3)::int as day
        from range(30);
        create table model as from {training}
    """)
    db.register("frame", db.table("model").df())
    answers = [db.sql(f"from {use.format(m)} order by all").fetchall() for m in ("model", "frame")]
    assert answers[0] and answers[0] == answers[1]
