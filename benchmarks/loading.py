"""A CSV of generated sales into a table, beside DuckDB's bare `read_csv`. Linux only.

    python benchmarks/loading.py [ROWS]

Each way runs once in a fresh process, imports included, and writes to a database file. A file a
quarter as long shows whether memory grows. The two files take 120 MB of disk a million rows.
DuckDB caches the table that it writes, whoever reads the file. `count` keeps only the number of
`read_table`'s rows, so its peak is the reader's own. `export` is `read_table` on the same rows
under a title and above a total, which `read_csv` is spared.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb

SALES = """
    select
        i as order_id,
        timestamp '2023-01-01' + to_seconds(i * 3) as paid_at,
        date '2020-01-01' + (hash(i, 1) % 1500)::integer as joined_on,
        'C' || hash(i, 2) % 50000 as card_id,
        ['north', 'south', '东区', 'west'][1 + (hash(i, 3) % 4)::integer] as outlet,
        1 + hash(i, 4) % 20 as quantity,
        (hash(i, 5) % 100000 / 100)::decimal(9, 2) as amount
    from range({rows}) as numbers(i)
"""
BARE, WAYS = "read_csv", ("read_csv", "read_table", "export", "build", "count")


def load(way: str, project: Path) -> None:
    file, database = project / "raw" / "lines.csv", project / f"{way}.duckdb"
    if way == "build":
        from duckgrove.pipelines.build import build

        build(project, ["raw.lines"])
        return
    if way == BARE:
        connection = duckdb.connect(database)
    else:
        import duckgrove

        connection = duckgrove.connect(database)
    with connection:
        connection.execute("set enable_progress_bar = false")
        rows = f"from {way}('{file}')"
        if way == "export":
            rows = f"from read_table('{project}/export.csv')"
        if way == "count":
            rows = f"select count(*) from read_table('{file}')"
        connection.execute(f"create table lines as {rows}")


def write_export(clean: Path, export: Path) -> None:
    [(quantity, amount)] = duckdb.sql(
        f"select sum(quantity), sum(amount) from '{clean}'"
    ).fetchall()
    with clean.open("rb") as source, export.open("wb") as target:
        target.write(b"Sales by order\n\n")
        shutil.copyfileobj(source, target)
        target.write(f"Total,,,,,{quantity},{amount:.2f}\n".encode())


def measured(way: str, project: Path) -> tuple[float, float, float]:
    """Return the seconds, CPU seconds and peak gigabytes of a load in a fresh process."""
    started = time.perf_counter()
    output = subprocess.check_output([sys.executable, __file__, way, str(project)])
    cpu, peak = json.loads(output.splitlines()[-1])
    return time.perf_counter() - started, cpu, peak


def main(most: int) -> None:
    for rows in (most // 4, most):
        with tempfile.TemporaryDirectory() as folder:
            project = Path(folder)
            (project / "raw").mkdir()
            with duckdb.connect() as connection:
                connection.execute("set enable_progress_bar = false")
                connection.execute(f"copy ({SALES.format(rows=rows)}) to '{project}/raw/lines.csv'")
            write_export(project / "raw" / "lines.csv", project / "export.csv")
            results = {way: measured(way, project) for way in WAYS}
        print(f"{rows:,} generated rows")
        bare_seconds, bare_cpu, _ = results[BARE]
        for way, (seconds, cpu, peak) in results.items():
            print(
                f"  {way:<10} {seconds:5.1f} s ({seconds / bare_seconds:.1f}x); "
                f"CPU {cpu:5.1f} s ({cpu / bare_cpu:.1f}x); peak {peak:.2f} GB"
            )


if __name__ == "__main__":
    if len(sys.argv) == 3:
        load(sys.argv[1], Path(sys.argv[2]))
        kilobytes = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
        print(json.dumps([time.process_time(), kilobytes * 1024 / 1e9]))
    else:
        main(int(sys.argv[1]) if len(sys.argv) > 1 else 20_000_000)
