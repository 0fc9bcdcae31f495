"""A build on a real Dask cluster, on loopback."""

import os
import signal
import socket
import threading
import time

import duckdb
import pytest

from duckgrove.errors import GroveError
from duckgrove.pipelines.build import build
from duckgrove.udf import cluster

distributed = pytest.importorskip("distributed")

STEPS = {
    "days": """
        select n % 12 as shop, date '2026-01-01' + (n // 12)::int as day, n // 12 % 7 as weekday,
            (100 + 9 * weekday + md5_number(n::text) % 30)::int as sold
        from range(1200) t(n)""",
    "forecasts": "from forecast('(from {{ ref('results.days') }})', 'day', 'sold', group_by := ['shop'])",
    "trees": """
        select shop, md5(grove_model.data) as model
        from train_classifier('(from {{ ref('results.days') }})', 'weekday', group_by := ['shop'])""",
    "folds": "from cross_validate('(from {{ ref('results.days') }})', 'sold', 'ridge', folds := 3)",
    "grid": "from tune_forest('(from {{ ref('results.days') }} where shop = 1)', 'sold', options := {max_trees: 30})",
    "menus": """
        from plan_menu(
            $$(select n as item, 'lunch' as meal, 60 + 9 * n as energy, 30 as min_grams, 200 as max_grams
                from range(12) t(n))$$,
            $$(select n as child, 'energy' as nutrient, 400 + n as target from range(6) t(n))$$,
            group_by := ['child'], options := {moves: 1000})""",
}


def built(folder, settings):
    (folder / "sql/results").mkdir(parents=True)
    (folder / "raw").mkdir()
    (folder / "raw/notes.csv").write_text("note\nnot the sample\n")
    (folder / "duckgrove.toml").write_text(f"[build]\n{settings}")
    for name, sql in STEPS.items():
        (folder / f"sql/results/{name}.sql").write_text(sql)
    build(folder, (), full=False, drop_missing=False, on_progress=lambda _: None)
    with duckdb.connect(folder / "warehouse.duckdb", read_only=True) as db:
        return {name: db.sql(f"from results.{name} order by all").fetchall() for name in STEPS}


def kill_a_busy_worker(client, is_done, killed):
    pids = client.run(os.getpid)
    while not is_done.is_set() and not killed:
        for worker, tasks in client.processing().items():
            if len(tasks) > 1 and not killed:
                os.kill(pids[worker], signal.SIGTERM if os.name == "nt" else signal.SIGKILL)
                killed.append(worker)
        time.sleep(0.01)


def test_a_cluster_gives_the_same_tables_though_a_worker_dies(tmp_path):
    alone, is_done, killed = built(tmp_path / "alone", ""), threading.Event(), []
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        ) as workers,
        distributed.Client(workers) as client,
    ):
        killer = threading.Thread(target=kill_a_busy_worker, args=(client, is_done, killed))
        killer.start()
        try:
            shared = built(tmp_path / "shared", f'scheduler = "{workers.scheduler_address}"')
        finally:
            is_done.set()
            killer.join()
        tasks_run = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert shared == alone
    assert killed
    assert sum(tasks_run.values()) > 30


def test_a_scheduler_that_does_not_answer_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE_SECONDS", 0.3)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        with pytest.raises(GroveError, match=f"cluster at {address} cannot take work"):
            built(tmp_path, f'scheduler = "{address}"')
