import gzip
import io
import zipfile
from datetime import date, datetime
from decimal import Decimal as D

import duckdb
import pytest
import python_calamine

from duckgrove.errors import GroveError
from duckgrove.udf.reader import files, is_data_file, load_table, parts, plain, table_name
from duckgrove.udf.reader.layout import Layout, Row
from duckgrove.udf.reader.traits import TEXT, Trait

HEADER, BODY = "day,item,amount\n", "2024-03-01,tea,1.5\n2024-03-02,#5,2\n"
CLEAN = HEADER + BODY
ROWS = [(date(2024, 3, 1), "tea", D("1.5")), (date(2024, 3, 2), "#5", 2)]


@pytest.fixture(params=["small", "large"])
def either_size(request, monkeypatch):
    """Large files take a quicker route, which must give the same result."""
    if request.param == "large":
        monkeypatch.setattr(parts, "DIRECT_BYTES", 0)


def zipped(**members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return stream.getvalue()


@pytest.mark.usefixtures("either_size")
@pytest.mark.parametrize(
    ("text", "reasons"),
    [
        ("\ufeff" + CLEAN + "\x1a", []),
        ("Sales,,\n\n" + CLEAN, [(1, "above the header")]),
        ("Shop:,East\nPrinted:,2024-04-01\n" + CLEAN, [(n, "above the header") for n in (1, 2)]),
        ("Sales, March, all shops\n\n" + CLEAN, [(1, "above the header")]),
        ("sep=;\n" + CLEAN.replace(",", ";"), [(1, "above the header")]),
        (HEADER + ",,\n \n" + BODY + "\n\n", []),
        (CLEAN.replace("\n", ",,\n"), []),
        (HEADER + BODY.replace("\n", ",\n"), []),
        (CLEAN.replace(",", " , ").replace(" tea ", ' "tea" '), []),
        (HEADER + ",,EUR\n" + BODY, [(2, "a row of units")]),
        (CLEAN + "合计,,3.5\n", [(4, "a totals row")]),
        (CLEAN + "Total:,3.5\n\nBy Li\n", [(4, "a totals row"), (6, "a note below the table")]),
        (CLEAN + "Total,,3.5\nAverage,,1.75\n", [(4, "a totals row"), (5, "a summary row")]),
        (CLEAN + "\nMax,,2\n", [(5, "a summary row")]),
        (CLEAN + ",,3.5\n", [(4, "a totals row")]),
        (CLEAN.replace("1.5\n", "1.5\n,小计,1.5\n"), [(3, "a totals row")]),
        (CLEAN.replace("1.5\n", "1.5\n" + HEADER), [(3, "the header again")]),
    ],
)
def test_rows_around_the_data_are_set_aside(read, text, reasons):
    table = read(text)
    assert (table.names, table.rows, table.reasons) == (["day", "item", "amount"], ROWS, reasons)


@pytest.mark.usefixtures("either_size")
@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("2024-03-03,a,1,2", "4 fields where the header has 3"),
        ("2024-03-03,a", "2 of 3 fields"),
        ('2024-03-03,"a,1', "a quote is not closed properly"),
    ],
)
def test_a_malformed_row_fails_or_is_set_aside_alone(read, line, reason):
    text = CLEAN.replace("1.5\n", f"1.5\n{line}\n")
    with pytest.raises(GroveError, match=f"sales.csv, line 3: {reason}.*`bad_rows`"):
        read(text)
    table = read(text, bad_rows="skip")
    assert (table.rows, table.rejected) == (ROWS, [("sales.csv", 3, reason, line)])


@pytest.mark.usefixtures("either_size")
def test_blank_lines_after_one_column_are_no_rows(read):
    assert read("n\n1\n2\n\n\n").rows == [(1,), (2,)]


def test_a_file_cut_off_in_its_last_row_is_refused(read):
    with pytest.raises(GroveError, match="line 4"):
        read("id,amount\nA1,1\nA2,2\nA")
    assert read("id,amount\nA1,1\nA2", short_rows="pad").rows == [("A1", 1), ("A2", None)]


@pytest.mark.parametrize(
    "text",
    [
        "item,day,n\nSoap,2024-03-01,1\nColgate Total,,5\nTea,2024-03-02,2\n",
        "item,n\nAim,1\nColgate,5\nColgate Total,5\n",
        "id,name,n\n101,Soap,1\n102,Tea,2\n103,Jam,2\nSUM-12,Paste,7\n104,Oil,2\n",
        "item,n\nBeitrag,1\nVersicherungssumme,500\nRabatt,2\n",
    ],
)
def test_a_name_with_total_in_it_is_data(read, text):
    assert len(read(text).rows) == text.count("\n") - 1


@pytest.mark.parametrize("day", ["", "2024-03-01,"])
def test_named_subtotals_are_known_by_their_sums(read, day):
    groups = {"North": [1, 2], "South": [4, 8], "West": [16, 32]}
    text = "area,day,n\n" if day else "area,n\n"
    for area, amounts in groups.items():
        text += "".join(f"{area},{day}{amount}\n" for amount in amounts)
        text += f"{area} Total,{day[-1:]}{sum(amounts)}\n"
    assert [row[-1] for row in read(text).rows] == [1, 2, 4, 8, 16, 32]


@pytest.mark.usefixtures("either_size")
@pytest.mark.parametrize(
    ("footer", "rows"),
    [
        ("Average,x,3", 4),
        ("Average,,3", 3),
        ("Total,,9\nAverage,,3\nMax,,6", 3),
        ("Average,,3\nTotal,,9", 3),
        ("Average,,4", 4),
        ("Max,,6", 4),
        ("合计,3笔,9", 3),
    ],
)
def test_a_footer_among_names_is_known_by_its_figures(read, footer, rows):
    assert len(read(f"name,note,n\nAnn,,1\nBo,,2\nCy,x,6\n{footer}\n").rows) == rows


def test_a_company_named_total_is_data(read):
    assert len(read("brand,litres\nBP,1\nTotal,5\nShell,2\nColgate Total,9\n").rows) == 4
    assert len(read("brand,litres\nBP,1\nShell,2\nTotal,3\n").rows) == 2
    unclear = "brand,litres\nBP,1\nShell,2\nTotal,7\n"
    with pytest.raises(GroveError, match=r"line 4.*`totals`"):
        read(unclear)
    assert [len(read(unclear, totals=way).rows) for way in ("keep", "skip")] == [3, 2]


@pytest.mark.parametrize(
    ("text", "names", "count"),
    [
        (',a,A,"b\n(g)"\n0,1,2,3\n', ["column1", "a", "A_2", "b (g)"], 1),
        (",v\n0,1\n1,2\n", ["column1", "v"], 2),
        (",a,b\nx,p,q\ny,r,s\n", ["column1", "a", "b"], 2),
        ("item,2023,2024\ntea,1,2\n", ["item", "2023", "2024"], 1),
        ("name,age\nAl,unknown\nBo,5\n", ["name", "age"], 2),
        ("a,b,c,d\nx,,,\ny,,,\nz,1,,\n", ["a", "b", "c", "d"], 3),
        ("amount\n1,50\n2,50\n", ["amount"], 2),
        ("tags\nx\na;b\nc;d\ny\nz\n", ["tags"], 5),
        ("a,tags\n1,x;y;z\n2,x;y;z\n", ["a", "tags"], 2),
        ("a,b\n", ["a", "b"], 0),
    ],
)
def test_headers_are_found(read, text, names, count):
    table = read(text)
    assert (table.names, len(table.rows)) == (names, count)


def test_a_first_row_of_data_is_not_taken_for_headers(read):
    with pytest.raises(GroveError, match="`header_row`"):
        read(BODY)
    assert read(BODY, header_row=0).rows == ROWS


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


@pytest.mark.parametrize("late", ["2.7", "00123", "x", "1,5"])
def test_a_late_value_still_decides_the_type(read, late):
    table = read("a;b\n" + "1;2024-03-01\n" * 3000 + f"{late};2024-03-01 10:00\n")
    assert str(table.rows[-1][0]).rstrip("0") == late.replace(",", ".")
    assert table.rows[-1][1] == datetime(2024, 3, 1, 10)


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


def test_a_folder_is_typed_as_a_whole_and_each_file_read_its_own_way(read, workbook):
    table = read(
        {
            "1.csv": "day,id,amount\n01/03/2024,12,1.5\n",
            "2.csv": "Amount;Day;ID\n1.234,5;25/03/2024;007\n",
            "3.xlsx": workbook(S=[["day", "amount"], [date(2024, 3, 26), 1.234]]),
            "~$3.xlsx": "lock",
        }
    )
    assert table.rows == [
        (date(2024, 3, 1), "12", D("1.5")),
        (date(2024, 3, 25), "007", D("1234.5")),
        (date(2024, 3, 26), None, D("1.234")),
    ]


def test_many_small_files_keep_their_order_names_and_conventions(read):
    folder = {f"{n:02}.csv": f"day,n\n2024-03-{n:02},{n}.5\n" for n in range(1, 13)}
    folder |= {"03.csv": "day,n\n", "06.csv": "day;n\n6.3.2024;6,5\n"}
    assert read(folder).rows == [(date(2024, 3, n), n + 0.5) for n in range(1, 13) if n != 3]
    with pytest.raises(GroveError, match=r"11\.csv repeats rows of sales/04\.csv"):
        read(folder | {"11.csv": folder["04.csv"]})


@pytest.mark.parametrize("name", ["n", "file_index"])
def test_overlapping_parquet_files_are_named(tmp_path, name):
    connection = duckdb.connect()
    for file, n in enumerate([7, 8, 7]):
        connection.execute(f"copy (select {n} as {name}) to '{tmp_path}/{file}.parquet'")
    with pytest.raises(GroveError, match=r"2\.parquet repeats rows of .*0\.parquet"):
        load_table(connection, tmp_path, "t")


def test_a_renamed_column_is_not_left_half_empty(read):
    with pytest.raises(GroveError, match=r"sales/2\.csv has the column 'amt'"):
        read({"1.csv": CLEAN, "2.csv": CLEAN.replace("amount", "amt")})


def test_overlapping_exports_are_refused(read):
    folder = {"1.csv": CLEAN, "2.csv": HEADER + "2024-03-02,#5,2\n2024-03-03,tea,4\n"}
    with pytest.raises(GroveError, match=r"2\.csv repeats rows of sales/1\.csv, from 2024-03-02"):
        read(folder)
    assert len(read(folder, overlap="keep").rows) == 4


def test_outlets_that_agree_on_a_day_by_chance_do_not_overlap(read):
    days = "day,amount\n2024-03-01,5\n2024-03-02,{0}\n2024-03-03,{0}\n"
    assert len(read({"east.csv": days.format(1), "west.csv": days.format(2)}).rows) == 6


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


def test_exports_that_overlap_by_part_of_a_day_are_refused(read):
    rows = [f"2024-03-0{1 + n // 4} {8 + n % 4:02}:07:00,{n}\n" for n in range(12)]

    def folder(first, second):
        return {"a.csv": "at,n\n" + "".join(first), "b.csv": "at,n\n" + "".join(second)}

    for first, second in [(rows[:7], rows[5:]), (rows[2:], rows[:10]), (rows, rows[5:7])]:
        with pytest.raises(GroveError, match=r"b\.csv repeats rows of .*a\.csv"):
            read(folder(first, second))
    assert len(read(folder(rows[::2], rows[1::2])).rows) == 12
    assert len(read(folder(rows[:6], rows[6:])).rows) == 12


PAYMENTS = [f"2024-03-01 10:0{minute}:07,{minute % 3}\n" for minute in range(9)]


@pytest.mark.parametrize(
    "lines",
    [PAYMENTS[:6] + PAYMENTS[3:], PAYMENTS[3:] + PAYMENTS[:6], (PAYMENTS[:6] + PAYMENTS[3:])[::-1]],
)
def test_an_overlap_pasted_into_one_file_is_refused(read, lines):
    text = "at,n\n" + "".join(lines)
    with pytest.raises(GroveError, match=r"from 2024-03-01 10:03:07 to .* 10:05:07 twice"):
        read(text)
    assert len(read(text, overlap="keep").rows) == 12


def test_two_tills_or_repeated_lines_in_one_file_are_no_overlap(read):
    other_till = [line.replace(",1", ",7") for line in PAYMENTS]
    assert len(read("at,n\n" + "".join(PAYMENTS + other_till)).rows) == 18
    assert len(read("at,n\n" + "".join(sorted(PAYMENTS * 2))).rows) == 18


@pytest.mark.parametrize(
    "late",
    [
        "Bo,2024-02-29,7,1.25",
        'Bo,2023-02-29,7,"1.25"',
        "Bo ,2024-03-01,007,1.255",
        '"B,""o""\n2",2024-03-01 10:00,,NA',
        '="01",,7.5,1e-3',
        "小计,,7,",
        "name,day,n,amount",
        ",,,",
    ],
)
def test_a_large_file_reads_as_a_small_one_whatever_comes_late(read, monkeypatch, late):
    monkeypatch.setattr(parts, "_PROFILE_SAMPLE_ROWS", 5)
    usual = "Ann,2024-03-01,1,0.25\n" * 6
    text = f"name,day,n,amount\n{usual}{late}\n{usual}"
    small = read(text)
    monkeypatch.setattr(parts, "DIRECT_BYTES", 0)
    large = read(text)
    assert (large.types, large.rows, large.reasons) == (small.types, small.rows, small.reasons)


def test_only_a_clean_file_is_spared_the_look_at_each_cell(tmp_path, monkeypatch):
    monkeypatch.setattr(plain, "_BLOCK_BYTES", 64)
    path = tmp_path / "a.csv"
    layout = Layout(Row(1, ["item", "n"]), ["item", "n"], [])
    seen = [TEXT, Trait.WHOLE | Trait.NOT_SERIAL]
    clean = 'Consumer tea,1\n"茶, 绿",\n' * 200
    for late, expected in {"a,2": True, "a,2.5": False, "a": False, "Total,2": False}.items():
        path.write_text(f"item,n\n{clean}{late}\n{clean}", encoding="utf-8")
        assert plain.is_plain(path, ",", layout, seen) == expected


@pytest.mark.parametrize("separator", ",;")
@pytest.mark.parametrize(
    "late",
    [
        "",
        ",,",
        "name,n,day",
        "Subtotal,70,",
        "Ann Total,70,2024-03-01",
        ",,Max",
        "Bo,1",
        '"Bo,1,2024-03-01',
        '"Bo\n' + "Ann,1,2024-03-01\n" * 70 + '",1,2024-03-01',
        '" Bo ",0.5,',
    ],
    ids=lambda late: late[:12],
)
def test_a_large_export_reads_as_a_small_one(read, monkeypatch, late, separator):
    monkeypatch.setattr(plain, "_BLOCK_BYTES", 64)
    usual = "Ann,1,2024-03-01\n" * 70
    text = f"Sales\n\nname,n,day\n{usual}{late}\n{usual}Total,140,\nPrinted by: Cy"
    small = read(text.replace(",", separator), bad_rows="skip")
    monkeypatch.setattr(parts, "DIRECT_BYTES", 0)
    large = read(text.replace(",", separator), bad_rows="skip")
    assert (large.types, large.rows, large.rejected) == (small.types, small.rows, small.rejected)


def test_the_plain_lines_of_an_export_are_not_cut_into_cells(tmp_path, monkeypatch):
    monkeypatch.setattr(plain, "_BLOCK_BYTES", 64)
    monkeypatch.setattr(plain, "_BLOCKS_AT_ONCE", 1000)
    path, usual = tmp_path / "a.csv", '"Tea, green",1\nCake,\n' * 500
    path.write_text(f"Sales\nitem,n\n{usual}Subtotal,500\n{usual}Total,1000\n")
    lines = list(plain.lines_to_tidy(path, ",", Layout(Row(2, ["item", "n"]), ["item", "n"], [])))
    singles = [line for line in lines if isinstance(line, str)]
    assert len(singles) < 100
    assert {"Subtotal,500\n", "Total,1000\n"} < set(singles)


@pytest.mark.usefixtures("either_size")
@pytest.mark.parametrize("title", ["", "Sales\n"])
@pytest.mark.parametrize("gap", ["NA", "-", '" "', "\u3000"])
def test_a_gap_is_null_when_every_column_is_only_cast(read, title, gap):
    rows = f"1.0,2024-03-01 00:00:00,1.5\n2,{gap},{gap}\n3,2024-03-02,2\n"
    assert read(f"{title}n,day,amount\n{rows}").rows == [
        (1, date(2024, 3, 1), D("1.5")),
        (2, None, None),
        (3, date(2024, 3, 2), 2),
    ]
