import os
import uuid
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import pytest
from filelock import FileLock
from pyarrow import csv, parquet

import duckgrove
from benchmarks.local_postgres import find_programs, running_server
from duckgrove.pipelines.build import build
from duckgrove.pipelines.warehouse import WAREHOUSE_FILE


@pytest.fixture
def db():
    """An empty in-memory database that has the functions."""
    with duckgrove.connect() as connection:
        yield connection


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which the repository does not hold."""
    if not os.environ.get("DUCKGROVE_DATA"):
        pytest.skip("set DUCKGROVE_DATA to the folder of public data sets")
    return Path(os.environ["DUCKGROVE_DATA"]).resolve()


@pytest.fixture(scope="session")
def sample_project(tmp_path_factory):
    """The folder of the built sample, which all workers share. Copy it before changing it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base) / "sample"
    with FileLock(f"{folder}.lock"):
        if not (folder / WAREHOUSE_FILE).exists():
            build(folder)
    return folder


@pytest.fixture(scope="session")
def sample(sample_project):
    """A read-only connection, with the functions, to the built sample."""
    with duckgrove.connect(sample_project / WAREHOUSE_FILE, read_only=True) as connection:
        yield connection


class ProjectBuilder:
    """Writes files into one project and builds it. `outcome` is that of the last build."""

    def __init__(self, folder):
        self.folder = folder
        self.outcome = None
        self._connection = None

    def __call__(self, files=None, select=None, **options):
        self.close()
        self.write(files or {})
        names = [select] if isinstance(select, str) else select or ()
        self.outcome = build(self.folder, names, **options)
        return self.connect()

    def write(self, files):
        """Write text, bytes or an Arrow table; link to a Path; delete for None."""
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            if isinstance(content, Path):
                path.symlink_to(content.resolve())
            elif isinstance(content, str | bytes):
                path.write_bytes(content.encode() if isinstance(content, str) else content)
            elif content is not None:
                (csv.write_csv if path.suffix == ".csv" else parquet.write_table)(content, path)

    def connect(self, read_only=True):
        self.close()
        self._connection = duckgrove.connect(self.folder / WAREHOUSE_FILE, read_only=read_only)
        return self._connection

    def close(self):
        if self._connection is not None:
            self._connection.close()


@pytest.fixture
def build_project(tmp_path):
    """Call it with files by path to build them. It returns a read-only connection."""
    with closing(ProjectBuilder(tmp_path / "project")) as builder:
        yield builder


@pytest.fixture
def example_project(build_project):
    """Call it with an example's name and its data files to build that example."""

    def build_example(name, *data_paths, select=None):
        example = Path(__file__).parent.parent / "examples" / name
        own = [example / "duckgrove.toml", *example.glob("sql/**/*.sql")]
        files = {path.relative_to(example): path for path in own}
        return build_project(files | {f"raw/{path.name}": path for path in data_paths}, select)

    return build_example


@pytest.fixture(scope="session")
def need():
    """Call it with what was found of a client. If that is nothing, it skips; in CI it fails."""

    def require(found, remedy):
        if not found:
            stop = pytest.fail if os.environ.get("DUCKGROVE_REQUIRE_CLIENTS") else pytest.skip
            stop(remedy)
        return found

    return require


@pytest.fixture(scope="session")
def need_modules(need):
    def require(*names):
        for name in names:
            need(find_spec(name), f"{name} is not installed: run `make clients`")

    return require


class Database:
    """A PostgreSQL database. Call it to run a statement, and get its rows."""

    def __init__(self, url):
        self.url = url

    def __call__(self, sql):
        from adbc_driver_postgresql import dbapi

        with dbapi.connect(self.url, autocommit=True) as connection, connection.cursor() as cursor:
            cursor.execute("set lock_timeout = '2s'")
            if not sql.startswith("select"):
                return cursor.executescript(sql)
            return cursor.execute(sql).fetchall()


@pytest.fixture(scope="module")
def server(need):
    """The address of a PostgreSQL server of our own, with a role `dashboards`."""
    programs = need(find_programs(), "PostgreSQL's server is not installed")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("PG")]:
            patch.delenv(name)
        with running_server(programs) as (address, password):
            patch.setenv("PGPASSWORD", password)
            Database(f"{address}/postgres")(f"create role dashboards login password '{password}'")
            yield address


@pytest.fixture
def pg(server):
    """An empty database on that server."""
    name = f"test_{uuid.uuid4().hex}"
    Database(f"{server}/postgres")(f"create database {name}")
    return Database(f"{server}/{name}")
