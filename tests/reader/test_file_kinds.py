"""Encodings, archives, workbooks and Parquet, and the files that are refused."""

import gzip
import io
import zipfile
from datetime import date, datetime
from decimal import Decimal as D

import duckdb
import pytest
import python_calamine

from duckgrove.errors import GroveError
from duckgrove.udf.reader import files, is_data_file, load_table, table_name
from tests.reader.sales import BODY, CLEAN, HEADER, ROWS


def zipped(**members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("gbk", "黄鹤楼香烟"),
        ("cp949", "평균기온"),
        ("cp1252", "Crème brûlée €"),
        ("utf-16", "中华"),
    ],
)
def test_encodings_are_found_wherever_the_first_such_line_is(read, encoding, word):
    text = "n,item\n" + f"1,{'a' * 500}\n" * 2500 + f"2,{word}\n"
    assert read(text.encode(encoding)).rows[-1] == (2, word)


@pytest.mark.parametrize(
    ("encoding", "names", "unit"),
    [("cp949", "상품,금액", "원"), ("big5", "客戶編號,金額", "元"), ("gbk", "客户编号,金额", "元")],
)
def test_a_column_of_figures_does_not_decide_the_encoding(read, encoding, names, unit):
    wide = str.maketrans("0123456789", "０１２３４５６７８９")
    rows = [(n, 37 * n) for n in range(200)]
    plain = "".join(f"{n},{amount}{unit}\n" for n, amount in rows)
    for body in (plain, plain.replace(unit, "").translate(wide)):
        table = read(f"{names}\n{body}".encode(encoding))
        assert (table.names, table.rows) == (names.split(","), rows)


def test_full_width_figures_alone_need_the_encoding(read):
    content = "item,n\ntea,１２\njam,３\n".encode("gbk")
    with pytest.raises(GroveError, match="`encoding`"):
        read(content)
    assert read(content, encoding="gbk").rows == [("tea", 12), ("jam", 3)]


def test_archives_and_odd_names(read):
    assert read(gzip.compress(CLEAN.encode()), "a.csv.gz").rows == ROWS
    assert read(zipped(**{"x/a.csv": CLEAN, "__MACOSX/._a.csv": "junk"}), "a.zip").rows == ROWS
    assert read(CLEAN.replace(",", "\t"), "O'Neil [1].xls").rows == ROWS
    assert table_name("raw/Bakery sales.v2.CSV.zip") == "Bakery sales.v2"
    assert [is_data_file(name) for name in ("a.XLSX", "~$a.xlsx", "a.md")] == [True, False, False]


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "a.csv", "is empty"),
        (bytes(range(256)) * 4, "a.csv", "not text"),
        ("<html><table>", "a.xls", "HTML"),
        (zipped(**{"a.csv": CLEAN})[:40], "a.zip", "cannot be unpacked"),
        (zipped(**{"a.png": ""}), "a.zip", "holds no"),
        (zipped(**{"a.png": ""}), "a.xlsx", "cannot be opened"),
        ("PAR1", "a.parquet", "cannot be read"),
        ("a," * 5001 + "\n", "a.csv", "the limit is 5,000"),
        ("a,b\n1," + "x" * 1_000_001, "a.csv", "longer than"),
        ("a,b\n1," + "x" * 8_000_001, "a.csv", "a line longer than"),
        ("<<<<<<< HEAD\n" + CLEAN + "=======\n", "a.csv", "line 1.*Git merge"),
    ],
    ids=range(11),
)
def test_an_unreadable_file_is_refused_by_name(read, content, name, cause):
    with pytest.raises(GroveError, match=f"{name}.*{cause}"):
        read(content, name)


def test_an_archive_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 10)
    with pytest.raises(GroveError, match="unpacks to more than"):
        read(gzip.compress(CLEAN.encode()), "a.csv.gz")


def test_what_unpacks_far_more_than_tables_do_is_refused(read, workbook, monkeypatch):
    monkeypatch.setattr(files, "ALWAYS_UNPACKED_BYTES", 100)
    packed = gzip.compress((HEADER + BODY * 50_000).encode())
    with pytest.raises(GroveError, match="unpacks to more than"):
        read(packed, "a.csv.gz")
    monkeypatch.setattr(files, "MAX_RATIO", 1)
    with pytest.raises(GroveError, match=r"a\.xlsx unpacks to more than"):
        read(workbook(S=[["a"], [1]]), "a.xlsx")


def test_a_stray_cell_far_out_on_a_sheet_is_refused(read, workbook, monkeypatch):
    rows = [["a"], [1]]
    book = workbook(lambda sheet: sheet.write("CL1000000", "x"), Good=rows, Far=rows)
    assert read(book, "a.xlsx", sheet="Good").rows == [(1,)]
    # The refusal must come before calamine takes 3 GB for the sheet.
    monkeypatch.delattr(python_calamine.CalamineWorkbook, "from_filelike")
    with pytest.raises(
        GroveError, match=r"a\.xlsx: sheet 'Far' reaches row 1,000,000 and column 90"
    ):
        read(book, "a.xlsx")


def test_a_format_far_out_on_a_sheet_is_no_cell(read, workbook):
    def edit(sheet):
        sheet.write_blank("XFD1048576", None, sheet.default_date_format)

    assert read(workbook(edit, S=[["a"], [1]]), "a.xlsx").rows == [(1,)]


def test_a_refusal_leaves_the_callers_table_and_transaction(tmp_path):
    (tmp_path / "a.csv").write_text("a,b\n1,2\n1,2,3\n")
    connection = duckdb.connect().execute("begin; create table t as select 1")
    with pytest.raises(GroveError):
        load_table(connection, tmp_path / "a.csv", "t")
    assert connection.execute("commit; from t").fetchall() == [(1,)]


def test_parquet_keeps_its_types_but_for_iso_dates(read, tmp_path):
    def parquet(query):
        duckdb.connect().execute(f"copy ({query}) to '{tmp_path}/p.parquet'")
        return (tmp_path / "p.parquet").read_bytes()

    table = read(
        {
            "1.parquet": parquet("select '2024-03-01' as day, '12' as id, 1 as n"),
            "2.parquet": parquet("select 2.5::double as n, '2024-03-02' as day, '13' as id"),
        }
    )
    assert table.rows == [(date(2024, 3, 1), "12", 1), (date(2024, 3, 2), "13", 2.5)]


def test_sheets_with_the_same_columns_are_stacked(read, workbook):
    book = workbook(
        March=[["Sales"], [], ["at", "amount"], [datetime(2024, 3, 1, 8, 30), 0.1 + 0.2]],
        April=[["amount", "at"], [7, date(2024, 4, 1)]],
        Notes=[["Ask Li"]],
    )
    table = read(book, "a.xlsx")
    assert table.rows == [(datetime(2024, 3, 1, 8, 30), D("0.3")), (datetime(2024, 4, 1), 7)]
    assert table.reasons == [(1, "a sheet of notes"), (1, "above the header")]


def test_sheets_that_differ_need_the_option(read, workbook):
    book = workbook(Orders=[["id", "n"], [1, 2]], Prices=[["item", "price"], ["a", 3]])
    with pytest.raises(GroveError, match=r"'Orders', 'Prices'.*`sheet`"):
        read(book, "a.xlsx")
    assert read(book, "a.xlsx", sheet="Prices").rows == [("a", 3)]
    with pytest.raises(GroveError, match="Did you mean 'Prices'"):
        read(book, "a.xlsx", sheet="price")


def test_merged_labels_fill_their_rows_and_merged_amounts_count_once(read, workbook):
    def merge(sheet):
        sheet.merge_range("A2:A3", "East")
        sheet.merge_range("C2:C3", 9)

    book = workbook(merge, S=[["shop", "item", "paid"], [None, "a"], [None, "b"]])
    assert read(book, "a.xlsx").rows == [("East", "a", 9), ("East", "b", None)]
