"""The survey's cases for the commands, each beside the least that a script for its job must do.

Both sides run in the project's folder.
"""

from dataclasses import dataclass


@dataclass
class Command:
    """`baseline` is Python. `before` is Python that runs, untimed, before each of our runs."""

    name: str
    arguments: list[str]
    baseline_name: str
    baseline: str
    before: str = ""
    needs_build: bool = True


START = "Importing duckdb and jinja2", "import duckdb, jinja2"
LOAD = (
    "read_csv of its files",
    """
import duckdb, glob
for path in glob.glob('raw/*.csv'):
    duckdb.execute('create or replace table loaded as from read_csv(?)', [path])
""",
)
TABLES = """
import duckdb
db = duckdb.connect('warehouse.duckdb', read_only=True)
def tables(*schemas):
    listed = db.sql('select schema_name, table_name from duckdb_tables()').fetchall()
    return [f'{schema}.{table}' for schema, table in listed if schema in schemas]
"""
COPY = "for name in tables('marts', 'results'): db.table(name).to_{0}('bare.{0}')"
WORKBOOK = f"""{TABLES}
import pandas as pd
with pd.ExcelWriter('bare.xlsx', engine='xlsxwriter') as book:
    db.table('results.meal_plan').df().to_excel(book)
"""
INGEST = f"""{TABLES}
import os
from adbc_driver_postgresql import dbapi
with dbapi.connect(os.environ['DUCKGROVE_POSTGRES_URL']) as server, server.cursor() as cursor:
    for name in tables('marts', 'results'):
        cursor.adbc_ingest(name, db.table(name).to_arrow_reader(), mode='replace')
    server.commit()
"""
CHART = f"""{TABLES}
import matplotlib.figure
figure = matplotlib.figure.Figure()
figure.subplots().plot(db.sql('select forecast from results.revenue_forecast').fetchall())
figure.savefig('bare.svg')
"""
QUERY = "select outlet, sum(revenue) from marts.daily_revenue group by outlet"
ADD_A_SALE = """
with open('raw/sales.csv', 'r+') as sales:
    sales.readline()
    first = sales.readline()
    sales.seek(0, 2)
    sales.write(first)
"""
REMOVE = "import shutil; shutil.rmtree('new', ignore_errors=True)"
UNBUILD = "import pathlib; pathlib.Path('warehouse.duckdb').unlink(missing_ok=True)"
REBUILD = f"""{ADD_A_SALE}
import subprocess, sys
subprocess.run([sys.executable, '-m', 'duckgrove', 'build', '--project=.', '-s', 'raw.sales'], check=True)
"""

COMMANDS = [
    Command("init", ["init", "--project=new"], *START, REMOVE, needs_build=False),
    Command("check", ["check", "--project=."], *LOAD, UNBUILD, needs_build=False),
    Command("build", ["build", "--project=."], *LOAD, UNBUILD, needs_build=False),
    Command("build, one file changed", ["build", "--project=."], *LOAD, ADD_A_SALE),
    Command("build, nothing changed", ["build", "--project=."], *START),
    Command("status", ["status", "--project=."], *START),
    Command(
        "sql", ["sql", "--project=.", QUERY], "DuckDB alone", f"{TABLES}print(db.sql({QUERY!r}))"
    ),
    Command("report", ["report", "--project=."], "One matplotlib chart", CHART),
    Command("export", ["export", "--project=."], "DuckDB's copy", TABLES + COPY.format("parquet")),
    Command(
        "export --format csv",
        ["export", "--project=.", "--format=csv"],
        "DuckDB's copy",
        TABLES + COPY.format("csv"),
    ),
    Command(
        "export, a workbook",
        ["export", "--project=.", "--to=plan.xlsx", "--select=results.meal_plan"],
        "pandas' to_excel",
        WORKBOOK,
    ),
    Command("publish", ["publish", "--project=."], "Bare ADBC", INGEST),
    Command(
        "rollback",
        ["rollback", "--project=."],
        "Copying the file",
        "import duckdb, shutil; shutil.copy('warehouse.duckdb', 'bare.duckdb')",
        REBUILD,
    ),
]
