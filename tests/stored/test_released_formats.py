"""What a release stored must open, and answer the same, in every later one.

Run this file as a script to store a new format's files. Never rewrite those of a released one.
"""

import lzma
import tempfile
from pathlib import Path

import duckdb
import pytest

import duckgrove
from duckgrove.pipelines.build import build
from duckgrove.udf.models.model import FORMAT_VERSION

HERE = Path(__file__).parent
ROWS = """
    create table t as
    select n % 8 as person, 'dish ' || n * n % 11 as dish, nullif(n % 13, 5) as size,
        size * 2.5 + person as amount, coalesce(size, 0) + n % 3 > 7 as is_large
    from range(60) as numbers(n)
"""
CLASSIFY = "train_classifier('t', 'is_large', features := ['dish', 'size'], algorithm := {})"
REGRESS = "train_regressor('t', 'amount', features := ['person', 'size'], algorithm := {})"
FEW_TREES = "options := {n_estimators: 3}"
CALLS = {
    "id3": CLASSIFY.format("'id3'"),
    "tree": CLASSIFY.format("'c50'"),
    "rules": CLASSIFY.format("'c50', options := {rules: true}"),
    "boosted": CLASSIFY.format("'c50', options := {trials: 4}"),
    "forest": CLASSIFY.format(f"'random_forest', {FEW_TREES}"),
    "xgboost": CLASSIFY.format(f"'xgboost', {FEW_TREES}"),
    "mlp": CLASSIFY.format("'mlp', options := {hidden: [4]}"),
    "ftrl": CLASSIFY.format("'ftrl'"),
    "ridge": REGRESS.format("'ridge', options := {log1p: true}"),
    "svm": REGRESS.format("'svm'"),
    "forest_amounts": REGRESS.format(f"'random_forest', {FEW_TREES}"),
    "xgboost_amounts": REGRESS.format(f"'xgboost', {FEW_TREES}"),
    "recommender": "train_recommender('t', 'person', 'dish', options := {method: 'paper'})",
}
PROJECT = {
    "raw/till.csv": "item,amount\n茶,10\nbun,2.50\n",
    "sql/results/total.sql": "select sum(amount) as total from raw.till",
}


def answers(db, name):
    if name == "recommender":
        query = f"select score from recommend('{name}', k := 2) order by person, rank"
    else:
        column = "probability" if "classifier" in CALLS[name] else "prediction"
        query = f"select {column} from predict('{name}', 't') order by person, dish, size"
    return [value for (value,) in db.sql(query).fetchall()]


def build_in(folder):
    for name, text in PROJECT.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    build(folder, (), full=False, drop_missing=False, on_progress=lambda _: None)


@pytest.mark.parametrize("stored", sorted(HERE.glob("*.duckdb.xz")), ids=lambda path: path.name)
def test_a_stored_warehouse_builds_on_and_its_models_answer_as_they_did(stored, tmp_path):
    warehouse = tmp_path / "warehouse.duckdb"
    warehouse.write_bytes(lzma.decompress(stored.read_bytes()))
    build_in(tmp_path)
    with duckgrove.connect(warehouse, read_only=True) as db:
        assert db.sql("from results.total").fetchall() == [(12.5,)]
        expected = db.sql("from answers").fetchall()
        assert len(expected) >= 13
        for name, values in expected:
            assert answers(db, name) == pytest.approx(values, rel=1e-5), name


def test_the_current_format_has_a_stored_file():
    assert (HERE / f"format_{FORMAT_VERSION}.duckdb.xz").exists()


def store():
    with tempfile.TemporaryDirectory() as folder:
        build_in(Path(folder))
        warehouse = Path(folder, "warehouse.duckdb")
        with duckgrove.register(duckdb.connect(warehouse)) as db:
            db.execute(ROWS).execute("create table answers (name text, answers double[])")
            for name, call in CALLS.items():
                db.execute(f"create table {name} as from {call}")
                db.execute("insert into answers values (?, ?)", [name, answers(db, name)])
        with (HERE / f"format_{FORMAT_VERSION}.duckdb.xz").open("xb") as file:
            file.write(lzma.compress(warehouse.read_bytes()))


if __name__ == "__main__":
    store()
