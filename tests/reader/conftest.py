import io

import duckdb
import pytest
import xlsxwriter

from duckgrove.udf.reader import ReadOptions, load_table, parts


class Table:
    """What `load_table` made of a path."""

    def __init__(self, path, **options):
        with duckdb.connect() as connection:
            loaded = load_table(connection, path, "t", ReadOptions(**options))
            table = connection.sql("from t")
            self.names, self.types = table.columns, [str(own) for own in table.types]
            self.rows = connection.execute("from t").fetchall()
        assert loaded.rows == len(self.rows)
        self.rejected = loaded.rejected
        self.reasons = [(line, reason) for _, line, reason, _ in loaded.rejected]


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a file, or a dict of them as a folder."""

    def read(content, name="sales.csv", **options):
        is_folder = isinstance(content, dict)
        root = tmp_path / "sales" if is_folder else tmp_path
        for file, data in (content if is_folder else {name: content}).items():
            (root / file).parent.mkdir(parents=True, exist_ok=True)
            (root / file).write_bytes(data.encode() if isinstance(data, str) else data)
        return Table(root if is_folder else root / name, **options)

    return read


@pytest.fixture
def workbook():
    """Return the bytes of an .xlsx file with these sheets of rows."""

    def workbook(edit=None, **sheets):
        stream = io.BytesIO()
        with xlsxwriter.Workbook(stream, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
            if edit:
                edit(sheet)
        return stream.getvalue()

    return workbook


@pytest.fixture(params=["small", "large"])
def either_size(request, monkeypatch):
    """Large files take a quicker route, which must give the same result."""
    if request.param == "large":
        monkeypatch.setattr(parts, "DIRECT_BYTES", 0)
