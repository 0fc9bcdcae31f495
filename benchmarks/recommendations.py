"""The default recommender beside nine settings of its peers, and at ten million generated likes.

Needs `pip install implicit`. Name the tasks to run, or `large`; with none it runs all but that.
"""

import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from implicit.als import AlternatingLeastSquares
from implicit.nearest_neighbours import CosineRecommender
from measure import peak_gigabytes, public_data, seconds
from pyarrow import parquet
from scipy import sparse
from threadpoolctl import threadpool_limits

import duckgrove

K = 10
PUBLIC = ("foodcom", "mealrec", "retail")
TRAIN = "create or replace table model as from train_recommender('{}', 'person', 'item')"


def generated_tastes(people=6_000, items=3_000, rank=12, likes=30, seed=0) -> pa.Table:
    """Likes drawn from hidden factors, which suits factor models."""
    random = np.random.default_rng(seed)
    tastes, traits = (random.standard_normal((count, rank)) for count in (people, items))
    appeal, chosen = random.normal(0, 0.7, items), []
    for taste in tastes:
        utility = 2 * traits @ taste / rank**0.5 + appeal + random.gumbel(size=items)
        count = min(items // 2, 3 + int(random.exponential(likes - 3)))
        chosen.append(np.argpartition(-utility, count)[:count])
    person = np.repeat(np.arange(people), list(map(len, chosen)))
    is_test = random.random(len(person)) < 0.2
    return pa.table({"person": person, "item": np.concatenate(chosen), "is_test": is_test})


def generated_crowd(people=200_000, items=20_000, likes=10_000_000, clubs=100) -> pa.Table:
    """Distinct likes, mostly from the favourites of each person's two clubs."""
    random = np.random.default_rng(0)
    drawn = likes * 3 // 2
    person = random.integers(people, size=drawn)
    club = random.integers(clubs, size=(people, 2))[person, random.integers(2, size=drawn)]
    favourites = np.array([random.permutation(items) for _ in range(clubs + 1)])
    club[random.random(drawn) < 0.3] = clubs
    item = favourites[club, (items * random.random(drawn) ** 5).astype(int)]
    pairs = np.sort(person * items + item)
    pairs = random.permutation(pairs[np.diff(pairs, prepend=-1) > 0])[:likes]
    return pa.table({"person": pairs // items, "item": pairs % items})


def as_matrices(db) -> list[sparse.csr_matrix]:
    """Return the training and the test likes, people by items."""
    found = db.sql("""
        select dense_rank() over (order by person) - 1, dense_rank() over (order by item) - 1, is_test
        from likes
    """).fetchnumpy()
    person, item, is_test = found.values()
    shape = (person.max() + 1, item.max() + 1)
    return [
        sparse.csr_matrix((np.ones(rows.sum(), np.float32), (person[rows], item[rows])), shape)
        for rows in (~is_test, is_test)
    ]


def by_implicit(make, train) -> np.ndarray:
    with threadpool_limits(1, "blas"):
        model = make()
        likes = train.astype(float) if isinstance(model, CosineRecommender) else train
        model.fit(likes, show_progress=False)
        return model.recommend(np.arange(train.shape[0]), likes, N=K)[0]


def by_ease(penalty, train) -> np.ndarray:
    inverse = np.linalg.inv((train.T @ train).toarray() + penalty * np.eye(train.shape[1]))
    links = -inverse / inverse.diagonal()
    np.fill_diagonal(links, 0)
    scores = train @ links
    scores[train.nonzero()] = -np.inf
    top = np.argpartition(-scores, K)[:, :K]
    return np.take_along_axis(top, np.argsort(-np.take_along_axis(scores, top, 1)), 1)


def als(factors, penalty, alpha):
    make = partial(AlternatingLeastSquares, factors, penalty, alpha, random_state=0)
    return partial(by_implicit, make)


PEERS = {
    **{f"cosine {k}": partial(by_implicit, partial(CosineRecommender, k)) for k in (20, 200)},
    **{
        f"ALS {setting}": als(*setting)
        for setting in [(16, 10, 5), (32, 30, 5), (64, 30, 2), (128, 30, 5)]
    },
    **{f"EASE {penalty}": partial(by_ease, penalty) for penalty in (50, 200, 1_000)},
}


def ndcg(lists, test) -> float:
    discounts, counts = 1 / np.log2(np.arange(K) + 2), np.diff(test.indptr)
    hits = test[np.arange(len(lists))[:, None], np.maximum(lists, 0)].toarray() * (lists >= 0)
    return (hits @ discounts / discounts.cumsum()[np.minimum(counts, K) - 1])[counts > 0].mean()


def compare(task: str) -> float:
    """Print one task's figures, and return our NDCG over the best peer's."""
    db = duckgrove.connect()
    is_public = task in PUBLIC
    path = f"tasks/likes_{task}.parquet"
    db.register(
        "likes", parquet.read_table(public_data() / path) if is_public else generated_tastes()
    )

    def in_sql() -> None:
        db.execute(TRAIN.format("(from likes where not is_test)"))
        db.sql(f"from recommend('model', k := {K})").to_arrow_table()

    ours = seconds(in_sql, runs=2)
    [(value, popular)] = db.sql(f"""
        select value, baseline from evaluate_recommender('model', '(from likes where is_test)', {K})
        where metric = 'ndcg'
    """).fetchall()
    train, test = as_matrices(db)
    start = time.perf_counter()
    lists = {name: peer(train) for name, peer in PEERS.items()}
    theirs = time.perf_counter() - start
    scores = {name: ndcg(found, test) for name, found in lists.items()}
    print(f"{task}: NDCG@{K} {value:.4f}, popular {popular:.4f}")
    print("  " + "; ".join(f"{name} {score:.4f}" for name, score in scores.items()))
    print(f"  duckgrove {ours:.1f} s; nine peer settings {theirs:.1f} s; {theirs / ours:.1f}x")
    print("  " + db.sql("select chosen from model").fetchall()[0][0])
    return value / max(scores.values())


def large() -> None:
    likes = generated_crowd()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "likes.parquet")
        parquet.write_table(likes, path)
        start = time.perf_counter()
        peak = peak_gigabytes(
            f"{TRAIN.format(path)}; create table lists as from recommend('model')"
        )
        ours = time.perf_counter() - start
    pairs = (likes["person"].to_numpy(), likes["item"].to_numpy())
    train = sparse.csr_matrix((np.ones(len(likes), np.float32), pairs))
    theirs = seconds(partial(als(64, 30, 5), train), runs=1)
    print(
        f"{len(likes):,} generated likes: duckgrove {ours:.0f} s, tuning included, in {peak:.2f} GB"
    )
    print(f"  one setting of implicit's ALS {theirs:.0f} s")


def main() -> None:
    # Its cosine model warns of a matrix that it makes itself.
    warnings.filterwarnings("ignore", module="implicit")
    known = (*PUBLIC, "generated")
    tasks = sys.argv[1:] or known
    if not set(tasks) <= {*known, "large"}:
        sys.exit(f"Choose from: {', '.join(known)}, large.")
    ratios = [compare(task) for task in tasks if task != "large"]
    if ratios:
        print(f"NDCG over the best peer's, geometric mean: {np.exp(np.log(ratios).mean()):.3f}")
    if "large" in tasks:
        large()


if __name__ == "__main__":
    main()
