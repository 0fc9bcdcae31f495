import json
import subprocess
import sys
from pathlib import Path

from duckgrove.pipelines.warehouse import WAREHOUSE_FILE

OLD = Path(__file__).parents[2] / ".venv/duckdb-1.1"
SURVEY = """select schema_name || '.' || table_name, comment from duckdb_tables()
    where schema_name in ('marts', 'results') order by all"""
# Doubles print differently from version to version, so they are rounded in binary.
DIGEST = """select count(*), sum(md5_number_lower(concat_ws('|', {})))::varchar from {}"""
READER = """
import json, sys
sys.path.insert(0, sys.argv[1])
import duckdb
db = duckdb.connect(sys.argv[2], read_only=True, config={"autoinstall_known_extensions": False})
print(json.dumps([duckdb.__version__, [db.execute(sql).fetchall() for sql in json.load(sys.stdin)]]))
"""


def test_duckdb_1_1_reads_every_mart_and_result(need, sample, sample_project, tmp_path):
    need(OLD.is_dir(), "DuckDB 1.1 is not installed: run `make clients`")
    queries = [SURVEY]
    for table, _ in sample.sql(SURVEY).fetchall():
        columns = sample.sql(f"describe {table}").fetchall()
        cells = ", ".join(
            f'floor("{name}" * 1024)::bigint' if kind == "DOUBLE" else f'"{name}"'
            for name, kind, *_ in columns
        )
        queries.append(DIGEST.format(cells, table))
    # -S leaves out site-packages, and with it duckgrove.
    command = [sys.executable, "-I", "-S", "-c", READER, OLD, sample_project / WAREHOUSE_FILE]
    printed = subprocess.check_output(command, input=json.dumps(queries).encode(), cwd=tmp_path)
    version, answers = json.loads(printed)
    assert version.startswith("1.1.") and len(queries) > 30
    assert answers == [[list(row) for row in sample.sql(sql).fetchall()] for sql in queries]
