"""Files that are read together, and exports that overlap."""

from datetime import date
from decimal import Decimal as D

import duckdb
import pytest

from duckgrove.errors import GroveError
from duckgrove.udf.reader import load_table
from tests.reader.sales import CLEAN, HEADER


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
