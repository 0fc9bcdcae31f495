"""The build: `python benchmarks/build.py [sample] [large] [scaling]`. All the data is generated.

`large` has 20M sales, 10M order lines over 2,000 products, 1M power customers with 24M bills, and
5,000 children, as CSV files. `scaling` builds a tenth of that first.
"""

import sys
import tempfile
from pathlib import Path

import duckdb
from measure import GENERATING_MACROS, run_python, seconds

from duckgrove.pipelines.sample import meals

SOURCES = {
    "sales": """
        select timestamp '2024-01-01 11:00' + to_days(day) + to_seconds(draw(n, 2, 28800)) as paid_at,
            (4 + day % 7 + draw(n, 3, 1200) / 100)::decimal(6, 2) as amount,
            'outlet ' || draw(n, 4, greatest(2, $scale * 200)) as outlet,
            'card ' || draw(n, 5, 100000) as card_id, ['F', 'M'][draw(n, 6, 2) + 1] as gender
        from (select n, draw(n, 1, 1096) as day from numbers(20e6 * $scale))""",
    "customers": """
        select 'C' || n as customer_id, ['urban', 'suburban', 'rural'][draw(n, 1, 3) + 1] as region,
            'type ' || draw(n, 2, 5) as shop_type
        from numbers(50e3 * $scale)""",
    "orders": """
        select n as order_id, 'C' || n % (50e3 * $scale)::int as customer_id,
            date '2025-07-01' + draw(n, 1, 549) as ordered_on
        from numbers(2e6 * $scale)""",
    # A customer mostly reorders from forty products of their own.
    "order_lines": """
        select n // 5 as order_id,
            'P' || draw(n // 5 % (50e3 * $scale)::int, 8 * (n % 5) + draw(n, 1, 8), 2000) as product_id,
            1 + draw(n, 2, 9) as quantity, quantity * 12.5 as amount
        from numbers(10e6 * $scale)""",
    "power_customers": """
        select 'U' || n as customer_id, draw(n, 1, 30) as region_id, 't' || draw(n, 2, 4) as tariff_id,
            18 + draw(n, 3, 60) as age
        from numbers(1e6 * $scale)""",
    "power_sales": """
        select 'U' || n // 24 as customer_id, (date '2025-01-28' + to_months((n % 24)::int))::date as billed_on,
            50 + draw(n // 24, 4, 400) + draw(n, 5, 200) as kwh, (kwh * 0.52)::decimal(8, 2) as amount
        from numbers(24e6 * $scale)""",
}


def sample(folder: Path) -> None:
    cold = run(["build", "--project", folder / "cold"], NUMBA_CACHE_DIR=str(folder / "kernels"))
    warm = run(["build", "--project", folder / "warm"], NUMBA_CACHE_DIR=str(folder / "kernels"))
    print(
        f"The sample: {warm[0]:.0f} s and {warm[1]:.1f} GB; compiling adds {cold[0] - warm[0]:.0f} s"
    )
    idle = seconds(lambda: run(["build", "--project", folder / "warm"]))
    imports = seconds(lambda: run_python(["-c", "import duckdb, jinja2"]))
    print(f"An idle build: {idle:.2f} s, against a budget of {3 * imports + 1:.2f} s")
    print(f"--help: {seconds(lambda: run(['--help'])):.2f} s")


def generate(project: Path, scale: float) -> None:
    (project / "raw").mkdir(parents=True)
    with duckdb.connect() as db:
        db.execute(GENERATING_MACROS)
        for source, sql in SOURCES.items():
            db.sql(sql.replace("$scale", str(scale))).to_csv(str(project / f"raw/{source}.csv"))
        for source, rows in meals.generate(1, children=round(5000 * scale)).items():
            db.from_arrow(rows).to_csv(str(project / f"raw/{source}.csv"))


def large(folder: Path, scale: float = 1) -> float:
    project = folder / str(scale)
    generate(project, scale)
    took, peak = run(["build", "--project", project])
    print(f"Scale {scale}: {took:.0f} s and {peak:.1f} GB. The slowest steps:")
    with duckdb.connect(project / "warehouse.duckdb", read_only=True) as db:
        db.sql("from meta.timings order by seconds desc limit 12").show()
    return took


def scaling(folder: Path) -> None:
    small, larger = large(folder, 0.1), large(folder)
    print(f"Ten times the input takes {larger / small:.1f} times as long")


def run(arguments: list, **environment: str) -> tuple[float, float]:
    return run_python(["-m", "duckgrove", *arguments], **environment)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sample, large, scaling)}
    for chosen in sys.argv[1:] or ["sample", "scaling"]:
        with tempfile.TemporaryDirectory() as scratch:
            parts[chosen](Path(scratch))
