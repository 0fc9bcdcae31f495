"""The quicker routes for large files give what the plain one gives."""

from datetime import date, datetime
from decimal import Decimal as D

import pytest

from duckgrove.udf.reader import parts, plain
from duckgrove.udf.reader.layout import Layout, Row
from duckgrove.udf.reader.traits import TEXT, Trait


@pytest.mark.parametrize("late", ["2.7", "00123", "x", "1,5"])
def test_a_late_value_still_decides_the_type(read, late):
    table = read("a;b\n" + "1;2024-03-01\n" * 3000 + f"{late};2024-03-01 10:00\n")
    assert str(table.rows[-1][0]).rstrip("0") == late.replace(",", ".")
    assert table.rows[-1][1] == datetime(2024, 3, 1, 10)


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
