import datetime
import zipfile
from decimal import Decimal

import pytest
from pyarrow import parquet
from python_calamine import CalamineWorkbook


def exported(shop):
    return {path.name: path.read_bytes() for path in (shop.folder / "exports").iterdir()}


def sheets(path):
    book = CalamineWorkbook.from_path(path)
    return {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        for name in book.sheet_names
    }


def test_parquet_has_marts_and_results_in_their_types_and_no_raw(shop):
    shop.change('create view results."a/b" as select 9007199254740993::hugeint as n')
    assert shop("export").exit_code == 0
    assert sorted(exported(shop)) == [
        f"{name}.parquet" for name in ("marts.sales", "results.a%2Fb", "results.totals")
    ]
    sales = parquet.read_table(shop.folder / "exports/marts.sales.parquet").to_pylist()
    assert sales[0] == {"id": 1, "item": "黄鹤楼", "amount": Decimal("12.50")}
    big = parquet.ParquetFile(shop.folder / "exports/results.a%2Fb.parquet").read()
    assert big.to_pylist() == [{"n": 9007199254740993}]


def test_raw_leaves_only_under_its_full_name(shop):
    assert "Did you mean 'raw.cards'?" in shop("export", "-s", "cards").stderr
    shop("export", "-s", "raw.cards", "-s", "Totals")
    assert sorted(exported(shop)) == ["raw.cards.parquet", "results.totals.parquet"]


def test_csv_tells_excel_its_encoding(shop):
    shop("export", "--format", "csv")
    text = "id,item,amount\n1,黄鹤楼,12.50\n2,'=1+1,\n"
    assert exported(shop)["marts.sales.csv"] == text.encode("utf-8-sig")


def test_a_workbook_alters_no_value(shop, tmp_path):
    shop.call_it_the_sample()
    shop.change("""create table results.sales as select 6222020200112233445 as "=card", '007' as code,
        '<r><t>x</t></r>' as markup, 'nan'::double as odd, date '1899-01-01' as old, 0.1::float as f,
        timestamp '2026-03-02 08:30:00' as paid_at, true as flag, [1] as list""")
    assert "generated" in shop("export", "--to", tmp_path / "out.xlsx").output
    book = sheets(tmp_path / "out.xlsx")
    assert list(book) == ["Contents", "sales", "sales~2", "totals"]
    assert book["sales"][1:] == [[1, "黄鹤楼", 12.5], [2, "=1+1", ""]]
    assert book["totals"][1] == [datetime.date(2026, 3, 2), 12.5]
    texts = ["6222020200112233445", "007", "<r><t>x</t></r>", "nan", "1899-01-01"]
    assert book["sales~2"][1] == [*texts, 0.1, datetime.datetime(2026, 3, 2, 8, 30), True, "[1]"]
    assert "generated" in book["Contents"][1][0]
    assert ["", "marts.sales", "", "item", "商品"] in book["Contents"]
    with zipfile.ZipFile(tmp_path / "out.xlsx") as archive:
        assert not any(b"<f>" in archive.read(name) for name in archive.namelist())


@pytest.mark.parametrize(
    ("form", "rows", "cause"),
    [
        ("parquet", "select error('broken')::int as n", "broken"),
        ("csv", "select error('broken')::int as n", "broken"),
        ("xlsx", "from range(1048576)", "1,048,576 rows"),
        ("xlsx", "select repeat('x', 40000) as note", "results.z.note"),
    ],
)
def test_a_failure_leaves_every_old_file(shop, form, rows, cause):
    shop("export", "--format", form)
    before = exported(shop)
    shop.change(f"delete from marts.sales; create view results.z as {rows}")
    result = shop("export", "--format", form)
    assert result.exit_code == 1 and cause in result.stderr
    assert exported(shop) == before


def test_a_private_file_stays_private(shop):
    shop("export")
    file = shop.folder / "exports/marts.sales.parquet"
    file.chmod(0o600)
    mode = file.stat().st_mode
    shop("export")
    assert file.stat().st_mode == mode


def test_the_input_folder_is_refused(shop):
    assert "input files" in shop("export", "--to", shop.folder / "raw").stderr
