"""Private columns go no further than their source."""

import duckdb
import pytest
from click.testing import CliRunner

from duckgrove.cli import main
from duckgrove.pipelines.privacy import is_private


@pytest.mark.parametrize(
    ("header", "cell", "expected"),
    [
        ("HomeAddress", "9 Elm", True),
        ("Tel.", "5550100", True),
        ("card_no", "17", True),
        ("联系方式", "5550100", True),
        ("Contact", "Li 139-0555-0001", True),
        ("Contact", "li@example.com", True),
        ("Contact", "(212) 555-0100", True),
        ("Ref", "6222 0299 0000 0001", True),
        ("Ref", "11010119900101001X", True),
        ("Where", "12 Old Kent Road, London", True),
        ("位置", "中山路 12号", True),
        ("位置", "阳光小区3栋2单元501室", True),
        ("Note", "卡6222029900000001", True),
        ("Ref", 13905550001, True),
        ("Area", "High Street", False),
        ("Kind", "24 hour store", False),
        ("线路", "10kV 3号线", False),
        ("线路", "10kV 人民路1号线", False),
        ("台区", "王村1号台区", False),
        ("台区", "李村3号公变", False),
        ("门店", "中山路2号店", False),
        ("位置", "中山路2号店铺", True),
        ("位置", "王村1号台区 王村12号", True),
        ("Branch", "High Street 2", False),
        ("Bought", "2 TB hard drive", False),
        ("Bought", "26 inch road bike", False),
        ("Note", "take the hard drive to 4 Elm Drive", True),
        ("Card type", "gold", False),
        ("has_card", "true", False),
        ("hotel", "Ritz", False),
        ("discarded", "3", False),
        ("district_code", "110101001001", False),
        ("joined", "2026-01-05 10:30:00+08", False),
        ("share", "0.13905550001234567", False),
    ],
)
def test_a_column_is_private_by_its_name_or_its_cells(header, cell, expected):
    with duckdb.connect() as db:
        db.execute(f'create table people as select unnest([null, ?]) as "{header}"', [cell])
        assert is_private(db, "people", header) == expected


def test_one_private_cell_far_down_is_seen():
    with duckdb.connect() as db:
        db.execute("""create table people as
            select if(n = 49999, 'ring 139-0555-0001', 'none') as note from range(50000) as t(n)""")
        assert is_private(db, "people", "note")


@pytest.mark.parametrize(
    ("odd_one", "expected"),
    [("15200000000", False), ("15200000000.5", False), ("6222029900000001", True)],
)
def test_one_large_amount_among_many_is_no_mobile_number(odd_one, expected):
    with duckdb.connect() as db:
        db.execute(f"""create table firms as
            select if(n = 4999, {odd_one}, n * 37) as turnover from range(5000) as t(n)""")
        assert is_private(db, "firms", "turnover") == expected


def test_an_export_has_attributes_and_no_private_column(build_project):
    people = "customer_id,用电地址,Contact,shop_type\n1,9 Elm Street,13905550001,bakery\n"
    files = {
        "duckgrove.toml": '[customers]\nignore_attributes = ["Contact"]\n'
        '[power]\nignore_attributes = ["Contact"]',
        "raw/customers.csv": people,
        "raw/orders.csv": "order_id,customer_id,ordered_on\n1,1,2026-03-02\n",
        "raw/order_lines.csv": "order_id,product_id,quantity,amount\n1,1,1,5\n",
        "raw/power_customers.csv": people,
        "raw/power_sales.csv": "customer_id,billed_on,kwh,Card\n1,2026-03-02,5,6222029900000001\n",
    }
    build_project(files, ["marts.customer_products", "marts.power_customers"])
    project = ["--project", str(build_project.folder)]
    assert CliRunner().invoke(main, ["export", "--format", "csv", *project]).exit_code == 0
    exports = {f.stem: f.read_text("utf-8") for f in (build_project.folder / "exports").iterdir()}
    assert "bakery" in exports["marts.customer_products"]
    assert "bakery" in exports["marts.power_customers"]
    for private in ("Elm", "13905550001", "6222029900000001"):
        assert private not in "".join(exports.values())
    said = CliRunner().invoke(main, ["check", *project]).output
    assert "kept in sources.power_sales and out of the marts: Card." in said
