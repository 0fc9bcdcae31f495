from datetime import date, datetime, time
from decimal import Decimal as D

import duckdb
import pytest

from duckgrove.errors import GroveError
from duckgrove.udf.reader import ReadOptions, convert_column

MARCH_1, MARCH_25 = date(2024, 3, 1), date(2024, 3, 25)


def column(values, header="x", separator=","):
    return "".join(f'k{separator}"{value}"\n' for value in [header, *values])


# fmt: off
COLUMNS = [
    (["1", "-2", "150040.0"], "BIGINT", [1, -2, 150040]),
    (["0.1", "19.99", "-.6"], "DECIMAL(18,2)", [D("0.1"), D("19.99"), D("-0.6")]),
    (["1.234", "2.500"], "DECIMAL(18,4)", [D("1.234"), D("2.5")]),
    (["0.123456", "1e-3", "NaN"], "DOUBLE", [0.123456, 0.001, None]),
    (["1,234.50", "1,234", "1,23,456"], "DECIMAL(18,2)", [D("1234.5"), 1234, 123456]),
    (["1.234,50", "12.500", "1\u202f000,5"], "DECIMAL(18,2)", [D("1234.5"), 12500, D("1000.5")]),
    (["1.234,-", "5,-"], "BIGINT", [1234, 5]),
    (["9999-12-31", "2024-03-01"], "DATE", [date(9999, 12, 31), MARCH_1]),
    (["950", "1,234"], "BIGINT", [950, 1234]),
    (["￥12", "１２３．５", "8元", "-¥3"], "DECIMAL(18,2)", [12, D("123.5"), 8, -3]),
    (["0,90 €", "-1,20 €", "5,- €"], "DECIMAL(18,2)", [D("0.9"), D("-1.2"), 5]),
    (["(5.00)", "5.00-", "−5", "($5)", "$ -"], "DECIMAL(18,2)", [-5, -5, -5, -5, None]),
    (["1", "NA", "-", ".", "#DIV/0!", ""], "BIGINT", [1, None, None, None, None, None]),
    (["1.5", "-", ".", "nan"], "DECIMAL(18,2)", [D("1.5"), None, None, None]),
    (["12%", "0.5 %"], "DOUBLE", [0.12, 0.005]),
    (["123456789012345678", "1.0"], "BIGINT", [123456789012345678, 1]),
    (["123456789012345678.25"], "DECIMAL(38,2)", [D("123456789012345678.25")]),
    (['=""007""', " 12 "], "VARCHAR", ["007", "12"]),
    (["TRUE", "false", "NA"], "BOOLEAN", [True, False, None]),
    (["2024年3月1日", "20240301", "2024/3/1", "1 Mar 2024", "March 1st, 2024", "01-MAR-24",
      "2024年3月1日 星期五", "２０２４－０３－０１", "2024. 3. 1."], "DATE", [MARCH_1] * 9),
    (["20240301", "20240325"], "DATE", [MARCH_1, MARCH_25]),
    (["20240301", "20241345"], "BIGINT", [20240301, 20241345]),
    (["1.3.2024"], "DATE", [MARCH_1]),
    (["01/03/2024", "25/03/2024", "0000-00-00"], "DATE", [MARCH_1, MARCH_25, None]),
    (["3/1/24", "3/25/24"], "DATE", [MARCH_1, MARCH_25]),
    (["2024-03-01 00:00:00"], "DATE", [MARCH_1]),
    (["3/25/2024 1:05 PM", "2024年3月25日 下午1:05", "20240325130500", "2024-03-25T13:05",
      "2024年3月25日13时05分"], "TIMESTAMP", [datetime(2024, 3, 25, 13, 5)] * 5),
    (["08:38", "12:05 am", "12:05 PM"], "TIME", [time(8, 38), time(0, 5), time(12, 5)]),
]
TEXTS = [
    ["007", "12"], ["01.10", "2"], ["12345678901234567890", "1"], ["+8613800000000"], ["12E3", "7"],
    ["NA", "DE"], ["NA"], ["1,2,3"], ["$5", "€5"], ["12€50"], ["(5"], ["2024-02-30", "2024-03-01"],
    ["2024-03-01 25:00"], ["7℃/-7℃"], ["2024-03"], ["1_000"], ["0x1F"], ["1e999"], ["t", "f"],
    # Found by fuzzing: each was once read as a number or a date.
    ["1 Mar 124"], ["March 1st, 20274"], ["5.00,-"], ["16:05 am"], ["12/3.5"], ["1002.01.01"],
    ["0224-03-01"], ["2024-03-01T23:30:00+3806"],
]
# fmt: on


@pytest.mark.parametrize(("values", "sql_type", "expected"), COLUMNS)
def test_a_whole_column_gets_one_type(read, values, sql_type, expected):
    table = read(column(values))
    assert table.types[1] == sql_type
    assert [value for _, value in table.rows] == expected


@pytest.mark.parametrize("values", TEXTS)
def test_what_a_type_would_spoil_stays_text(read, values):
    assert [value for _, value in read(column(values)).rows] == values


@pytest.mark.parametrize(
    ("values", "separator", "option", "expected"),
    [
        (["01/02/2019", "03/04/2019"], ",", {"date_order": "mdy"}, date(2019, 1, 2)),
        (["19/02/01"], ",", {"date_order": "ymd"}, date(2019, 2, 1)),
        (["12.500"], ";", {"decimal": ","}, 12500),
        (["12.500", "950"], ",", {"decimal": "."}, D("12.5")),
        (["1,234"], ",", {"decimal": ","}, D("1.234")),
        (["1.234", "1,5", "2.5"], ",", {"decimal": "."}, D("1.234")),
    ],
)
def test_an_ambiguous_column_is_refused_until_an_option_settles_it(
    read, values, separator, option, expected
):
    text = column(values, "paid", separator)
    with pytest.raises(GroveError) as error:
        read(text)
    for part in ("sales.csv", "'paid'", values[0], *option):
        assert part in str(error.value)
    assert read(text, **option).rows[0][1] == expected


def test_other_columns_settle_the_conventions(read):
    table = read("from;to;price;units\n01/03/2024;25/03/2024;1,50;12.500\n")
    assert table.rows == [(MARCH_1, MARCH_25, D("1.5"), 12500)]


def test_comma_prices_do_not_turn_a_weight_into_thousands(read):
    with pytest.raises(GroveError, match=r"'kg'.*1\.234"):
        read('kg,price\n1.234,"0,90 €"\n')


def test_dates_in_both_orders_are_refused(read):
    with pytest.raises(GroveError, match="'03/25/2024' and '25/03/2024'"):
        read(column(["25/03/2024", "03/25/2024"]))
    with pytest.raises(GroveError, match="'25/03/2024' is not a date"):
        read(column(["25/03/2024"]), date_order="mdy")


def test_the_header_tells_bare_digits_from_dates(read):
    table = read("学号,date,paid_at,sales to date\n20240301,45352,45352.5,45352\n")
    assert table.rows == [(20240301, MARCH_1, datetime(2024, 3, 1, 12), 45352)]


def test_a_time_with_an_offset_falls_on_the_zones_day(read):
    text = column(["2024-02-29T17:30:00Z", "2024-02-29 12:30:00 -0500", "2024-03-01 01:30"])
    rows = read(text, timezone="Asia/Shanghai").rows
    assert [value for _, value in rows] == [datetime(2024, 3, 1, 1, 30)] * 3
    with pytest.raises(GroveError, match="`timezone`"):
        read(text)


def test_an_offset_may_have_one_digit(read):
    table = read(column(["2024-03-01 23:30 GMT+8", "2024-03-01 21:00+5:30"]), timezone="UTC")
    assert [value for _, value in table.rows] == [datetime(2024, 3, 1, 15, 30)] * 2


def test_types_override_what_is_inferred(read):
    types = {"A": "id", "b": "money", "c": "date", "d": "boolean"}
    table = read("a,b,c,d\n17850.0,007,2024年3月,yes\n", types=types)
    assert table.rows == [("17850", 7, MARCH_1, True)]
    with pytest.raises(GroveError, match="Did you mean 'amount'"):
        read("amount\n1\n", types={"amuont": "money"})


def converted(values, kind, **options):
    connection, relation = duckdb.connect(), f"(select unnest({values}) as x)"
    value = convert_column(connection, relation, "x", kind, ReadOptions(**options), "sales.csv")
    return [own for (own,) in connection.execute(f"select {value} from {relation}").fetchall()]


@pytest.mark.parametrize(
    ("values", "kind", "expected"),
    [
        ("[17850.0::double, 'nan', null]", "id", ["17850", None, None]),
        ("['007', ' 17850.0', 'A1', '']", "id", ["007", "17850", "A1", None]),
        ("['1.234,50 €', 'NA', '']", "money", [D("1234.5"), None, None]),
        ("[0.1::double + 0.2]", "money", [D("0.3")]),
        ("['3.00', '1,000.0']", "integer", [3, 1000]),
        ("[20240301, 45352]", "date", [MARCH_1, MARCH_1]),
        ("[timestamp '2024-03-01 10:00']", "date", [MARCH_1]),
        ("[timestamptz '2024-02-29 17:30Z']", "date", [MARCH_1]),
        ("[0, 1]", "boolean", [False, True]),
    ],
)
def test_a_column_converts_to_a_kind(values, kind, expected):
    assert converted(values, kind, timezone="Asia/Shanghai") == expected


@pytest.mark.parametrize(
    ("values", "kind", "named"),
    [
        ("['1', 'about 12']", "money", "about 12"),
        ("['1', '2.7']", "integer", "2.7"),
        ("[1, 2.7]", "integer", "2.7"),
        ("[1e20]", "money", "1e+20"),
        ("['2024-03-01', '2024-02-30']", "date", "2024-02-30"),
        ("[12]", "date", "12"),
        ("['1.10101E+17']", "id", "1.10101E+17"),
        ("['$5', '€5']", "money", "$5"),
    ],
)
def test_a_value_that_does_not_fit_its_kind_is_named(values, kind, named):
    with pytest.raises(GroveError) as error:
        converted(values, kind)
    assert str(error.value).startswith(f"sales.csv, column 'x': '{named}'")


def test_the_padding_of_fixed_width_exports_is_trimmed(read):
    text = "shop,n\nNorth\0,1\0\n" + "North,1\n" * 99
    assert read(text).rows == [("North", 1)] * 100
