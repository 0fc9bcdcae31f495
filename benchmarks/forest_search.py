"""`tune_forest` beside scikit-learn fitting each of its grid points, on the same cores.

The table is generated in the paper's shape: 1,096 days by 79 columns, most of them one-hot.
The whole run takes several minutes. `--every 10` fits each tenth point, and multiplies the time
out by the number of trees.
"""

import argparse
import time

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import root_mean_squared_error

import duckgrove


def generated_days() -> pd.DataFrame:
    random = np.random.default_rng(0)
    day = pd.Series(pd.date_range("2016-01-01", periods=1_096))
    is_holiday = (day.dt.day_of_week >= 5) | day.dt.month.isin([2, 8])
    guests = np.where(is_holiday, 900, 3_000) * random.lognormal(0, 0.2, len(day))
    condition = pd.Series(random.integers(0, 17, len(day)))
    flags = [day.dt.year, day.dt.month, day.dt.day, condition, is_holiday]
    amounts = guests[:, None] * random.lognormal(0, 0.3, (len(day), 12))
    temperatures = random.normal(18, 8, (len(day), 2))
    matrix = np.hstack([*map(pd.get_dummies, flags), amounts, temperatures], dtype=float)
    table = pd.DataFrame(matrix, columns=[f"x{place:02}" for place in range(matrix.shape[1])])
    revenue = guests * random.lognormal(2, 0.05, len(day))
    # `place` shuffles the days as the paper does, in a way that scikit-learn can follow.
    return table.assign(y=np.log1p(revenue), place=random.permutation(len(day))).sort_values(
        "place"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1)
    every = parser.parse_args().every
    days, db = generated_days(), duckgrove.connect()
    db.register("days", days)
    [(threads,)] = db.sql("select current_setting('threads')").fetchall()
    db.sql("from tune_forest('(select x00, y from days)', 'y', options := {max_trees: 30})").df()

    start, cpu_start = time.perf_counter(), time.process_time()
    trials = db.sql(
        "from tune_forest('days', 'y', options := {grid: 'paper', order_by: 'place'})"
    ).df()
    ours, our_cpu = time.perf_counter() - start, time.process_time() - cpu_start

    x, y = days.drop(columns=["y", "place"]).to_numpy(np.float32), days.y.to_numpy()
    learned, held = slice(round(0.6 * len(y))), slice(round(0.6 * len(y)), round(0.8 * len(y)))
    fitted, gap = trials[::every], 0.0
    start, cpu_start = time.perf_counter(), time.process_time()
    for trial in fitted.itertuples():
        forest = RandomForestRegressor(
            trial.n_estimators, max_features=trial.max_features, random_state=0, n_jobs=threads
        )
        said = forest.fit(x[learned], y[learned]).predict(x[held])
        gap = max(gap, abs(root_mean_squared_error(y[held], said) - trial.rmse))
    scale = trials.n_estimators.sum() / fitted.n_estimators.sum()
    theirs = (time.perf_counter() - start) * scale
    their_cpu = (time.process_time() - cpu_start) * scale

    print(
        f"{x.shape[0]:,} x {x.shape[1]}, {len(trials)} points, {trials.n_estimators.sum():,} trees"
    )
    print(f"tune_forest   {ours:7.1f} s on {threads} threads")
    print(f"scikit-learn  {theirs:7.1f} s, from {len(fitted)} points fitted")
    print(f"{theirs / ours:.1f}x faster (target 8x), on {their_cpu / our_cpu:.1f}x less CPU time")
    print(f"Scores differ by at most {gap:.1e}")


if __name__ == "__main__":
    main()
