"""`publish` against bare ADBC, on generated rows and a server of its own.

python benchmarks/publishing.py [ROWS]

Bare ADBC gets an Arrow table that is already in memory. `publish` also reads the warehouse.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from adbc_driver_postgresql import dbapi
from local_postgres import find_programs, running_server

from duckgrove.pipelines.delivery.publish import publish
from duckgrove.pipelines.warehouse import WAREHOUSE_FILE, open_database

RUNS = 5
SALES = """create schema marts; create table marts.sales as
select n as sale_id, 'C' || n % 50000 as customer_id, date '2024-01-01' + (n % 1000)::integer as day,
    ['市内', '市郊', '农村'][n % 3 + 1] as region, (n % 99991 / 100)::decimal(18, 2) as amount,
    n / 7 as kwh, n % 5 = 0 as is_late
from range({rows}) as numbers(n)"""


def compare(folder: Path, url: str, rows: int) -> None:
    with open_database(folder / WAREHOUSE_FILE, read_only=False) as warehouse:
        warehouse.execute(SALES.format(rows=rows))
        sales = warehouse.sql("from marts.sales").to_arrow_table()

    def bare(mode: str) -> None:
        with dbapi.connect(url) as connection, connection.cursor() as cursor:
            if mode == "append":
                cursor.execute("delete from sales")
            cursor.adbc_ingest("sales", sales, mode=mode)
            connection.commit()

    def timed(preparation: str, work: Callable[[], object]) -> float:
        with dbapi.connect(url, autocommit=True) as connection, connection.cursor() as cursor:
            cursor.execute(preparation)
            cursor.execute("checkpoint")
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    cases = {
        "ADBC, new table": ("drop table if exists sales", lambda: bare("create")),
        "ADBC, delete and append": ("vacuum sales", lambda: bare("append")),
        "publish, new table": ("drop table if exists marts.sales", lambda: publish(folder, url)),
        "publish, over old rows": ("vacuum marts.sales", lambda: publish(folder, url)),
    }
    # The cases take turns, so that a busy spell falls on all of them.
    runs = [[timed(*case) for case in cases.values()] for _ in range(RUNS)]
    best = [min(times) for times in zip(*runs, strict=True)]
    print(f"{rows:,} generated rows of 7 columns, best of {RUNS}")
    for name, seconds in zip(cases, best, strict=True):
        print(f"{name:24} {seconds:6.2f} s {seconds / best[0]:5.2f}x")


if __name__ == "__main__":
    programs = find_programs() or sys.exit("Install PostgreSQL's server.")
    with running_server(programs) as (address, password), tempfile.TemporaryDirectory() as name:
        os.environ["PGPASSWORD"] = password
        compare(Path(name), f"{address}/postgres", int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
