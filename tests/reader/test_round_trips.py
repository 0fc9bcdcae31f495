"""Seeded random tables, written in many ways, must come back as they were."""

import csv
import io
import random
from datetime import date, timedelta
from decimal import Decimal

import duckdb
import pyarrow as pa
import pytest

from duckgrove.udf.reader import parts
from duckgrove.udf.reader.casts import TextColumn, convert_inferred
from duckgrove.udf.reader.options import ReadOptions
from duckgrove.udf.reader.traits import Trait, _classify, profile

WORDS = ["黄鹤楼（秋·品道硬）", "中华香烟", 'say "hi"', "a,b;c", "O'Neil", "two\nlines", "#1", "NA"]
DATES = ["%Y-%m-%d", "%Y年%m月%d日", "%Y%m%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y"]
AMOUNTS = [
    str,
    lambda amount: f"{amount:,}",
    lambda amount: f"{amount:,}".translate(str.maketrans(",.", ".,")),
    lambda amount: f"{amount:,} €".replace(",", " ").replace(".", ","),
    lambda amount: f"({-amount})" if amount < 0 else f"￥{amount}",
    lambda amount: str(amount).translate(str.maketrans("0123456789", "０１２３４５６７８９")),
]


def random_rows(rng):
    rows = [
        (
            date(2020, 1, 1) + timedelta(rng.randrange(2000)),
            f"{rng.randrange(10**6):07}",
            rng.choice(WORDS),
            Decimal(rng.randrange(-(10**6), 10**9)).scaleb(-2) if rng.random() < 0.9 else None,
        )
        for _ in range(rng.randrange(1, 30))
    ]
    # The 25th leaves no doubt about the order of day and month.
    return [*rows, (date(2024, 3, 25), "0000001", WORDS[0], Decimal("0.10"))]


@pytest.mark.parametrize("seed", range(40))
def test_a_table_comes_back_however_it_was_saved(read, workbook, monkeypatch, seed):
    rng = random.Random(seed)
    rows, day_format, spell = random_rows(rng), rng.choice(DATES), rng.choice(AMOUNTS)
    names = ["日期", "客户编号", "商品", "金额"]
    grid = [names] + [
        [day.strftime(day_format), key, word, rng.choice(["", "-"]) if n is None else spell(n)]
        for day, key, word, n in rows
    ]
    if rng.random() < 0.4:
        grid.insert(rng.randrange(1, len(grid)), [""] * 4)
    if rng.random() < 0.4:
        grid = [["销售明细"], [], *grid]
    if rng.random() < 0.4:
        grid.append(["合计", "", "", spell(sum(row[3] or Decimal(0) for row in rows))])
    monkeypatch.setattr(parts, "DIRECT_BYTES", rng.choice([0, 2**20]))
    if seed % 5 == 0:
        table = read(workbook(S=grid), "a.xlsx")
    else:
        text = io.StringIO()
        writer = csv.writer(
            text,
            delimiter=rng.choice(",;\t|"),
            lineterminator=rng.choice(["\n", "\r\n"]),
            quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        )
        padding = [""] * rng.choice([0, 0, 2])
        writer.writerows(row + padding for row in grid)
        table = read(
            text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "gb18030"]))
        )
    assert (table.names, table.rows) == (names, rows)


def test_no_value_that_passes_for_a_number_or_date_is_lost_in_conversion():
    rng = random.Random(0)
    pieces = [*"0159.,-+()/: %€eT'", "12", "03", "234", "2024", "2024-03-01", "10:30", "pm", "Z"]
    cells = {"".join(rng.choices(pieces, k=rng.randrange(1, 7))) for _ in range(20_000)}
    connection = duckdb.connect()
    connection.register("cells", pa.table({"x": sorted(cells)}))
    options = ReadOptions(decimal=".", timezone="UTC")
    # Cells that have the same traits make up one column, which is typed on its own.
    query = connection.execute
    query(f"create table seen as {_classify('select x as name, x as cell from cells')}")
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
