import csv
import io
import json
from decimal import Decimal

import pytest
from rich.cells import cell_len

SCRIPT = "-- 说明; 注释\r\ncreate temp table t as select '高;低' as a;\r\nfrom t; -- end\r\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_script_runs_from_a_file_or_a_pipe(shop, tmp_path, encoding):
    (tmp_path / "q.sql").write_bytes(SCRIPT.encode(encoding))
    assert shop("sql", "-f", tmp_path / "q.sql", "--format", "csv").output == "a\n高;低\n"
    assert shop("sql", "--format", "csv", stdin=SCRIPT.encode(encoding)).output == "a\n高;低\n"


def test_a_script_prints_each_result_and_stops_at_an_error(shop):
    result = shop(
        "sql", "--format=csv", "select 1 a; select 2 Count; drop table marts.sales; select 4"
    )
    assert (result.exit_code, result.stdout) == (1, "a\n1\n\nCount\n2\n")
    assert result.stderr == (
        "Error: Statement 3 of 4: The warehouse is open read-only. To change it, add --write.\n"
    )


@pytest.mark.parametrize("form", ["table", "csv", "json", "markdown"])
def test_a_function_error_is_one_line(shop, form):
    result = shop("sql", "--format", form, "from train_classifier('marts.sales', 'itme')")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "Did you mean 'item'?" in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("words", "stdin", "cause"),
    [
        ([], "select '高'".encode("gbk"), "not UTF-8"),
        ([], b"-- nothing\n", "no SQL"),
        (["selec 1"], None, "syntax error"),
        (["-f", "absent.sql"], None, "No such file"),
        (["-f", "-", "select 1"], b"", "not both"),
    ],
)
def test_bad_input_names_its_cause(shop, words, stdin, cause):
    result = shop("sql", *words, stdin=stdin)
    assert result.exit_code != 0 and cause in result.stderr


def test_json_is_strict_and_exact(shop):
    query = """select 12345678901234567.89 as a, 'nan'::double as a, ['inf'::double] as list,
        'NaN "高"' as "名", date '2026-03-02' as day, null as nothing"""
    text = shop("sql", "--format", "json", query).output
    [row] = json.loads(text, parse_float=Decimal, parse_constant=pytest.fail)
    expected = [Decimal("12345678901234567.89"), None, [None], 'NaN "高"', "2026-03-02", None]
    assert list(row.values()) == expected
    assert shop("sql", "--format", "json", "select 1 where false").output == "[]\n"


def test_csv_keeps_awkward_text_and_disarms_formulas(shop):
    query = """select 'a,"b"' || chr(10) as "=x", '@sum(1)' as b, -2 as c, chr(9) || '=1' as d"""
    rows = list(csv.reader(io.StringIO(shop("sql", "--format", "csv", query).output)))
    assert rows == [["'=x", "b", "c", "d"], ['a,"b"\n', "'@sum(1)", "-2", "'\t=1"]]


def test_markdown_escapes_text_and_aligns_numbers(shop):
    query = "from (values ('黄鹤楼', 5), ('a|<b>', 1200)) as t(item_name, n)"
    assert shop("sql", "--format", "markdown", query).output.splitlines() == [
        "| item_name |    n |",
        "| --------- | ---: |",
        "| 黄鹤楼    |    5 |",
        r"| a\|\<b>   | 1200 |",
    ]


def test_a_table_lines_up_with_chinese(shop):
    lines = shop("sql", "from marts.sales").output.strip().splitlines()
    assert any("黄鹤楼" in line for line in lines) and len(set(map(cell_len, lines))) == 1
