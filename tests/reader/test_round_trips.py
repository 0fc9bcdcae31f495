"""Seeded random tables, written in many ways, must come back as they were."""

import csv
import gzip
import io
import random
import zipfile
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

import duckdb
import pyarrow as pa
import pytest
import xlwt

from duckgrove.udf.reader import parts
from duckgrove.udf.reader.casts import TextColumn, convert_inferred
from duckgrove.udf.reader.options import ReadOptions
from duckgrove.udf.reader.traits import Trait, _classify, profile

ASCII = ['say "hi"', "a,b;c", "O'Neil", "two\nlines", "#1", "NA"]
CHINESE = (
    ["日期", "客户编号", "商品", "金额"],
    ["黄鹤楼（秋·品道硬）", "中华香烟"],
    "销售明细",
    "合计",
)
KOREAN = (
    ["일자", "고객번호", "상품", "금액"],
    ["김치찌개와 된장국", "비빔밥"],
    "매출 내역",
    "합계",
)
FRENCH = (["journée", "clé", "article", "payé"], ["Café crème brûlée", "Pâté"], "Ventes", "Total")
ENCODINGS = {
    **dict.fromkeys(["utf-8", "utf-8-sig", "utf-16", "gbk"], CHINESE),
    "cp949": KOREAN,
    "cp1252": FRENCH,
}
DATES = ["%Y-%m-%d", "%Y%m%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%Y年%m月%d日"]
AMOUNTS = [
    str,
    lambda amount: f"{amount:,}",
    lambda amount: f"{amount:,}".translate(str.maketrans(",.", ".,")),
    lambda amount: f"{amount:,} €".replace(",", " ").replace(".", ","),
    lambda amount: f"({-amount})" if amount < 0 else f"€{amount}",
    lambda amount: str(amount).translate(str.maketrans("0123456789", "０１２３４５６７８９")),
]
CONTAINERS = ["csv", "gz", "zip", "folder", "xlsx", "xls"]


def random_rows(rng, words, year):
    rows = [
        (
            date(year, 1, 1) + timedelta(rng.randrange(365)),
            f"{rng.randrange(10 ** rng.choice([6, 20])):07}",
            rng.choice(words + ASCII),
            Decimal(rng.randrange(-(10**6), 10**9)).scaleb(-2) if rng.random() < 0.9 else None,
        )
        for _ in range(rng.randrange(1, 30))
    ]
    # The 25th leaves no doubt about the order of day and month.
    return [*rows, (date(year, 3, 25), "0000001", words[0], Decimal("0.10"))]


def random_grid(rng, rows, encoding, is_workbook, order):
    """Lay rows out as a person might, in spellings that the encoding can hold."""
    names, _, title, total = ENCODINGS[encoding]

    def fits(text):
        return text.encode(encoding, "replace").decode(encoding) == text

    day_format = rng.choice(list(filter(fits, DATES)))
    spell = rng.choice([spell for spell in AMOUNTS if fits(spell(Decimal(1)))])
    is_native = is_workbook and rng.random() < 0.5
    grid = [[name + rng.choice(["", "\n"]) for name in names]]
    for day, key, word, n in rows:
        amount = rng.choice(["", "-", "NA"]) if n is None else float(n) if is_native else spell(n)
        grid.append([day if is_native else day.strftime(day_format), key, word, amount])
    if rng.random() < 0.4:
        grid.insert(rng.randrange(1, len(grid)), [""] * 4)
    if rng.random() < 0.4:
        grid.append([total, "", "", spell(sum(row[3] or Decimal(0) for row in rows))])
    grid = [[row[column] for column in order] for row in grid]
    return [[title], [], *grid] if rng.random() < 0.4 else grid


def as_text(rng, grid, encoding):
    text = io.StringIO()
    writer = csv.writer(
        text,
        delimiter=rng.choice(",;\t|"),
        lineterminator=rng.choice(["\n", "\r\n"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    )
    padding = [""] * rng.choice([0, 0, 2])
    writer.writerows(row + padding for row in grid)
    ends = "\r" if "\r" in text.getvalue() and rng.random() < 0.5 else "\r\n"
    return text.getvalue().replace("\r\n", ends).encode(encoding)


def as_xls(**sheets):
    book, day = xlwt.Workbook(), xlwt.easyxf(num_format_str="yyyy-mm-dd")
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for number, row in enumerate(rows):
            for column, cell in enumerate(row):
                sheet.write(number, column, cell, *[day] * isinstance(cell, date))
    book.save(stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.parametrize("seed", range(36))
def test_a_table_comes_back_however_it_was_saved(read, workbook, monkeypatch, seed):
    rng = random.Random(seed)
    container, encoding = CONTAINERS[seed % 6], list(ENCODINGS)[seed // 6]
    names, words, *_ = ENCODINGS[encoding]
    years = [random_rows(rng, words, 2022 + n) for n in range(1 if seed % 6 < 2 else 2)]
    grids = {
        f"part{n}": random_grid(rng, rows, encoding, "xls" in container, order)
        for n, rows in enumerate(years)
        for order in [rng.sample(range(4), 4) if n else range(4)]
    }
    monkeypatch.setattr(parts, "DIRECT_BYTES", rng.choice([0, 2**20]))
    if "xls" in container:
        table = read((as_xls if container == "xls" else workbook)(**grids), f"a.{container}")
    else:
        files = {f"{name}.csv": as_text(rng, grid, encoding) for name, grid in grids.items()}
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as packing:
            for name, content in files.items():
                packing.writestr(name, content)
        content = {
            "csv": files["part0.csv"],
            "gz": gzip.compress(files["part0.csv"]),
            "zip": archive.getvalue(),
            "folder": files | {"~$part0.xlsx": b"lock"},
        }[container]
        table = read(content, f"a.{container}")
    assert (table.names, table.rows) == (names, [row for rows in years for row in rows])


def test_a_moment_in_any_zone_comes_back_on_the_business_clock(read):
    rng = random.Random(0)
    moments = [datetime.fromtimestamp(rng.randrange(2 * 10**9), UTC) for _ in range(200)]
    zones = [timezone(timedelta(minutes=15 * rng.randrange(-48, 57))) for _ in moments]
    text = "".join(f"{m.astimezone(z).isoformat()}\n" for m, z in zip(moments, zones, strict=True))
    local = [(m.astimezone(ZoneInfo("Asia/Shanghai")).replace(tzinfo=None),) for m in moments]
    assert read(f"at\n{text}", timezone="Asia/Shanghai").rows == local


def test_no_value_that_passes_for_a_number_or_date_is_lost_in_conversion():
    rng = random.Random(0)
    pieces = [*"0159.,-+()/: %€eT'", "12", "03", "234", "2024", "2024-03-01", "10:30", "pm", "Z"]
    cells = {"".join(rng.choices(pieces, k=rng.randrange(1, 7))) for _ in range(10_000)}
    connection = duckdb.connect()
    connection.register("cells", pa.table({"x": sorted(cells)}))
    options = ReadOptions(decimal=".", timezone="UTC")
    # Cells that have the same traits make up one column, which is typed on its own.
    query = connection.execute
    query(f"create table seen as {_classify('select 0 as file, x as name, x as cell from cells')}")
    typed = 0
    for (traits,) in query("select distinct traits from seen order by 1").fetchall():
        if Trait(traits) & (Trait.MISSING | Trait.ORDERED):
            continue
        relation = f"(select name as x from seen where traits = {traits})"
        own = profile(connection, relation, {"c": "x"})["c"]
        [value] = convert_inferred([TextColumn("f", "x", "x", own)], options)
        assert query(f"select x from {relation} where {value} is null").fetchall() == []
        typed += bool(Trait(traits) & (Trait.NUMBER | Trait.DATE))
    assert typed > 30


def test_one_cell_of_each_shape_shows_all_that_every_cell_would():
    rng = random.Random(0)
    cells = set()
    for _ in range(1000):
        whole, fraction = ("".join(rng.choices("001235689", k=rng.randint(1, 8))) for _ in "ab")
        cells.add(rng.choice(["", "", "-", "A", "e-"]) + whole + rng.choice(["", f".{fraction}"]))
        clock = rng.choice(["", " 00:00", "T00:00:00.0", " 00:00:00.5", " 10:30", " 24:30"])
        cells.add(f"2023-{rng.randint(1, 13):02}-{rng.randint(1, 31):02}{clock}")
    connection = duckdb.connect()
    connection.register("cells", pa.table({"x": sorted(cells)}))
    every = _classify("select 0 as file, 'c' as name, x as cell from cells")
    expected = {traits: cell for *_, traits, cell in connection.execute(every).fetchall()}
    assert profile(connection, "cells", {"c": "x"})["c"].examples == expected
