import pytest
from click.testing import CliRunner

from duckgrove.cli import main
from duckgrove.pipelines.warehouse import WAREHOUSE_FILE, open_database

SHOP = """
create schema raw; create schema marts; create schema results;
create table raw.cards as select '6222020200' as card_id;
create table marts.sales as
from (values (1, '黄鹤楼', 12.50::decimal(18, 2)), (2, '=1+1', null)) as sold(id, item, amount);
create table results.totals as select date '2026-03-02' as day, 12.5::double as total;
comment on table marts.sales is 'What O''Neil sold.';
comment on column marts.sales.item is '商品';
"""


class Shop:
    """A project with a small warehouse. Call it to run a command."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.change(SHOP)

    def __call__(self, *words, stdin=None):
        arguments = [*map(str, words), "--project", str(self.folder)]
        return CliRunner().invoke(main, arguments, input=stdin, catch_exceptions=False)

    def change(self, sql):
        with open_database(self.folder / WAREHOUSE_FILE, read_only=False) as connection:
            connection.execute(sql)

    def call_it_the_sample(self):
        self.change("""create schema meta;
            create table meta.builds as select 1 as build_id, true as is_generated""")


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "shop")
