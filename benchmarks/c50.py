"""C5.0 beside R's C50: `python benchmarks/c50.py [accuracy] [speed] [predict] [log_free]`.

RSCRIPT names an Rscript that has the package, such as conda-forge's `r-c50`.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import peak_gigabytes, public_data, seconds
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier

import duckgrove

KINDS = {"tree": (1, False), "rules": (1, True), "boosted": (10, False)}


def accuracy(db, folder: Path) -> None:
    for kind, (trials, rules) in KINDS.items():
        figures = []
        for name in load_each_uci_set(db):
            ours = five_folds(db, f"{{trials: {trials}, rules: {rules}}}")
            peer = in_r(db, folder, trials, rules)
            figures.append([*ours, *peer])
            print(f"  {name:14} {ours[0]:.4f} {peer[0]:.4f}  size {ours[1]:7.1f} {peer[1]:7.1f}")
        table = np.array(figures)
        print(
            f"{kind}: accuracy {table[:, 0].mean():.4f}, R {table[:, 3].mean():.4f}; "
            f"worst gap {(table[:, 0] - table[:, 3]).min():.4f}; "
            f"size {geometric_mean(table[:, 1] / table[:, 4]):.2f}x; "
            f"{table[:, 2].sum():.1f} s, R {table[:, 5].sum():.1f} s"
        )


def speed(db, folder: Path) -> None:
    load_bills(db)
    for count in (90_000, 900_000):
        db.execute(f"""
            create or replace table known as from bills where rowid < {count};
            create or replace table t as
            select *, if(rowid < {count}, -1, 0) as fold from bills where rowid < {count} or rowid >= 900000
        """)
        ours = seconds(lambda: fit(db, "known", "null"))
        right, leaves = judge(db, "(from t where fold = 0)")
        peer = in_r(db, folder, 1, False)
        print(
            f"{count:,} rows: {ours:.2f} s, R {peer[2]:.2f} s, {peer[2] / ours:.1f}x; "
            f"accuracy {right:.4f}, R {peer[0]:.4f}; leaves {leaves:,}, R {peer[1]:,.0f}"
        )
    db.table("known").to_parquet(str(folder / "known.parquet"))
    call = f"from train_classifier('{folder / 'known.parquet'}', 'class')"
    print(f"Peak memory of a whole process: {peak_gigabytes(call):.2f} GB")


def predict(db, folder: Path) -> None:
    load_bills(db)
    fit(db, "(from bills where rowid < 900000)", "null")
    frame = db.sql("from bills where rowid < 900000").df()
    labels, texts = frame.pop("class"), ["tariff", "counter_type", "region", "category"]
    encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    frame[texts] = encoder.fit_transform(frame[texts])
    leaves = judge(db, "(from bills limit 1)")[1]
    tree = DecisionTreeClassifier(max_leaf_nodes=leaves).fit(frame, labels)

    def in_pandas() -> None:
        scored = db.table("bills").df()
        inputs = scored.drop(columns="class")
        inputs[texts] = encoder.transform(inputs[texts])
        scored["prediction"] = tree.predict(inputs)
        db.execute("create or replace table out as from scored")

    ours = seconds(
        lambda: db.execute("create or replace table out as from predict('model', 'bills')")
    )
    peer = seconds(in_pandas)
    print(
        f"predict on 1M rows: {ours:.2f} s; pandas and scikit-learn {peer:.2f} s; {peer / ours:.1f}x"
    )
    for name in ("model", "bills"):
        db.table(name).to_parquet(str(folder / f"{name}.parquet"))
    for copies in (1, 10):
        rows = f"(from read_parquet({[str(folder / 'bills.parquet')] * copies}))"
        call = f"select avg(probability) from predict('{folder / 'model.parquet'}', $${rows}$$)"
        print(f"Peak memory scoring {copies}M rows: {peak_gigabytes(call):.2f} GB")


def log_free(db, _folder: Path) -> None:
    options = ["{criterion: 'entropy'}", "{criterion: 'log_free'}"]
    table = np.array([[five_folds(db, one) for one in options] for _ in load_each_uci_set(db)])
    for place, one in enumerate(options):
        right, leaves, took = table[:, place].T
        print(
            f"UCI {one}: {right.mean():.4f}, {geometric_mean(leaves):.1f} leaves, {took.sum():.2f} s"
        )
    load_bills(db)
    db.execute("create or replace table known as from bills where rowid < 900000")
    for one in options:
        took = seconds(lambda one=one: fit(db, "known", one))
        right, leaves = judge(db, "(from bills where rowid >= 900000)")
        print(f"900,000 bills {one}: {right:.4f}, {leaves:,} leaves, {took:.2f} s")


def load_each_uci_set(db):
    for path in sorted((public_data() / "uci").glob("*.parquet")):
        db.execute(
            "create or replace table t as select * exclude file_row_number, "
            "file_row_number % 5 as fold from read_parquet(?, file_row_number = true)",
            [str(path)],
        )
        yield path.stem


def load_bills(db) -> None:
    db.execute("set file_search_path = ?", [str(public_data())])
    query = (public_data() / "tasks/trees_large.sql").read_text()
    db.execute(f"create table if not exists bills as {query}")


def five_folds(db, options: str) -> tuple[float, float, float]:
    """Return accuracy, the mean size of the first trial, and the seconds for all five fits."""
    folds = "(select t.* replace (k as fold) from t, range(5) r(k) where fold <> k)"
    took = seconds(lambda: fit(db, folds, options, ["fold"]), runs=2)
    right, size = judge(db, "t")
    return right, size / 5, took


def fit(db, data: str, options: str, group_by: list[str] | None = None) -> None:
    db.execute(
        "create or replace table model as from train_classifier("
        f"'{data}', 'class', options := {options}, group_by := {group_by or 'null'})"
    )


def judge(db, data: str) -> tuple[float, int]:
    return db.sql(f"""
        select avg((prediction = class)::int), (select count(*) from rules('model') where trial = 1)
        from predict('model', '{data}')
    """).fetchall()[0]


def in_r(db, folder: Path, trials: int, rules: bool) -> list[float]:
    table = db.table("t")
    classes = [
        "factor" if name == "class" or kind in ("VARCHAR", "BOOLEAN") else "numeric"
        for name, kind in zip(table.columns, map(str, table.types), strict=True)
    ]
    table.to_csv(str(folder / "rows.csv"))
    script = Path(__file__).with_name("c50_peer.R")
    arguments = [script, folder / "rows.csv", ",".join(classes), str(trials), str(rules)]
    printed = subprocess.check_output([os.environ.get("RSCRIPT", "Rscript"), *arguments], text=True)
    return [float(figure.replace("NA", "nan")) for figure in printed.split()[-3:]]


def geometric_mean(values) -> float:
    return float(np.exp(np.log(values).mean()))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, speed, predict, log_free)}
    with tempfile.TemporaryDirectory() as scratch:
        for chosen in sys.argv[1:] or parts:
            parts[chosen](duckgrove.connect(), Path(scratch))
