import os
import subprocess
import sys

import duckdb
import pytest

from duckgrove.errors import GroveError, plain_message
from duckgrove.udf.connection import connect
from duckgrove.udf.reader import ReadOptions, load, load_table


@pytest.fixture
def sql(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("day,n\n01/02/2019,1\n")
    connection = connect()
    return lambda query: connection.execute(query).fetchall()


def test_rejected_rows_lists_what_read_table_sets_aside(sql, tmp_path):
    (tmp_path / "b.csv").write_text("Takings,\nday,n\n2019-01-02,1\n2019-01-03,2\nTotal,3\n")
    assert sql("select line, reason, text from rejected_rows('b.csv')") == [
        (1, "above the header", "Takings,"),
        (5, "a totals row", "Total,3"),
    ]
    assert sql("from rejected_rows('a.csv', {date_order: 'dmy'})") == []


def test_options_are_a_struct(sql):
    options = "{date_order: 'mdy', types: {n: 'text'}}"
    assert sql(f"select month(day), n from read_table('a.csv', {options})") == [(1, "1")]
    assert sql("select month(day) from read_table('a.csv', options := {date_order: 'dmy'})") == [
        (2,)
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("'a.csv'", "a.csv, column 'day'"),
        ("'b.csv'", "no file or folder 'b.csv'"),
        ("null", "needs the path"),
        ("'a.csv', 'dmy'", "must be a struct"),
        ("'a.csv', {date_ordr: 'dmy'}", "Did you mean 'date_order'"),
        ("'a.csv', {date_order: 'dym'}", "'dmy', 'mdy' or 'ymd'"),
        ("'a.csv', {timezone: 'China'}", "not a time zone"),
        ("'a.csv', {encoding: 'ansi-x'}", "not an encoding"),
    ],
)
def test_mistakes_are_named(sql, arguments, message):
    with pytest.raises(duckdb.Error) as error:
        sql(f"from read_table({arguments})")
    assert message in plain_message(error.value)


def test_a_view_sees_a_changed_file_and_a_new_one(sql, tmp_path):
    (folder := tmp_path / "sales").mkdir()
    (folder / "1.csv").write_text("n\n1\n")
    sql("create temp view v as select sum(n) from read_table('sales')")
    assert sql("from v") == [(1,)]
    (folder / "1.csv").write_text("n\n2\n")
    assert sql("from v") == [(2,)]
    (folder / "2.csv").write_text("n\n5\n")
    assert sql("from v") == [(7,)]


def test_connecting_loads_no_parser_and_exiting_leaves_no_copy(tmp_path):
    (scratch := tmp_path / "tmp").mkdir()
    (tmp_path / "a.csv").write_text("n\n1\n")
    script = """
import os, sys
from duckgrove.udf.connection import connect
connection = connect()
assert not {"chardet", "duckgrove.udf.reader.load"} & set(sys.modules)
assert connection.execute("from read_table('a.csv')").fetchall() == [(1,)]
assert os.listdir("tmp")
"""
    environment = os.environ | {"TMPDIR": str(scratch)}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
    assert list(scratch.iterdir()) == []


FOODS = "meals/usda_fndds_2019_2020/2019-2020 FNDDS At A Glance - FNDDS Nutrient Values.xlsx"


@pytest.mark.parametrize(
    ("path", "rows", "column", "sql_type"),
    [
        ("revenue/french_bakery_pos/Bakery sales.csv.zip", 234_005, "unit_price", "DECIMAL(18,2)"),
        ("revenue/kiel_bakery/umsatzdaten_gekuerzt.csv", 9_334, "Datum", "DATE"),
        ("revenue/korea_lh_canteen/weather.csv", 2_176, "평균기온(°C)", "DECIMAL(18,2)"),
        ("revenue/china_catering_sale/catering_sale.xls", 201, "日期", "DATE"),
        ("revenue/china_restaurant_orders/meal_order_detail.xlsx", 10_037, "amounts", "BIGINT"),
        ("revenue/tianqihoubao_dalian/dalian_weather_2022_2024.csv", 1_096, "日期", "DATE"),
        (FOODS, 5_624, "Energy (kcal)", "BIGINT"),
        ("revenue/campus_card_holders/data1.csv", 4_341, "Sex", "VARCHAR"),
        ("power/china_payments_cph/cph.xlsx", 664, "缴费日期", "DATE"),
        ("power/steg_tunisia/client_test.csv", 58_069, "creation_date", "DATE"),
        ("customers/online_retail/online_retail.parquet", 541_909, "InvoiceNo", "VARCHAR"),
    ],
)
def test_public_files_load_as_they_are(public_data, path, rows, column, sql_type):
    connection = duckdb.connect()
    assert load_table(connection, public_data / path, "t").rows == rows
    assert connection.execute(f'describe select "{column}" from t').fetchall()[0][1] == sql_type


def test_a_file_with_merge_markers_is_refused(public_data):
    path = public_data / "revenue/tianqihoubao_dalian/dalian_weather.csv"
    with pytest.raises(GroveError, match=r"line 1: .*Git merge"):
        load_table(duckdb.connect(), path, "t")


def test_every_option_can_be_written_in_sql_without_quotes():
    struct = ", ".join(f"{name}: 1" for name in ReadOptions.model_fields)
    assert duckdb.sql(f"select unnest({{{struct}}})").columns == list(ReadOptions.model_fields)


def test_a_file_too_heavy_for_the_usual_buffers_is_still_read(sql, tmp_path, monkeypatch):
    monkeypatch.setattr(load, "_COPY_MEGABYTES", 1)
    (tmp_path / "b.csv").write_text("n\n1\n2\n")
    assert sql("from read_table('b.csv')") == [(1,), (2,)]


def test_parquet_is_typed_as_load_table_types_it_but_not_copied(sql, tmp_path):
    sql("copy (select '2024-03-01' as day, 1.5::float as n) to 'a.parquet'")
    query, _ = load.lasting_query(tmp_path / "a.parquet", tmp_path / "copy", ReadOptions())
    assert not (tmp_path / "copy").exists()
    assert sql(f"select typeof(day), typeof(n) from ({query})") == [("DATE", "FLOAT")]
    assert sql("select month(day), n from read_table('a.parquet')") == [(3, 1.5)]
