from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from adbc_driver_postgresql import dbapi

from duckgrove.pipelines.delivery import publish as publishing

SALES = "select id, item, amount::text from marts.sales order by id"
FIRST = [(1, "黄鹤楼", "12.50"), (2, "=1+1", None)]


@contextmanager
def reading(pg):
    """A transaction that has read the table and stays open."""
    with dbapi.connect(pg.url) as connection, connection.cursor() as cursor:
        cursor.execute(SALES).fetchall()
        yield


@pytest.fixture
def publish(shop, pg):
    """Publishes again. The shop has been published once."""

    def run(*words, fails=False):
        result = shop("publish", pg.url, *words)
        assert result.exit_code == fails, result.output
        return result.output

    run()
    return run


def test_marts_and_results_arrive_with_comments_and_raw_does_not(publish, pg):
    publish()
    assert pg(SALES) == FIRST
    tables = pg("select relname::text from pg_stat_user_tables order by 1")
    assert tables == [("sales",), ("totals",)]
    comments = "select obj_description('marts.sales'::regclass), col_description('marts.sales'::regclass, 2)"
    assert pg(comments) == [("What O'Neil sold.", "商品")]


def test_types_and_values_survive(shop, publish, pg):
    uuid = "123e4567-e89b-12d3-a456-426614174000"
    cases = [
        ("255::utinyint", "smallint", "255"),
        ("18446744073709551615::ubigint", "numeric", "18446744073709551615"),
        ("0.1::float", "real", "0.1"),
        ("'-inf'::double", "double precision", "-Infinity"),
        ("date '0100-03-02'", "date", "0100-03-02"),
        ("time '08:30:00.5'", "time without time zone", "08:30:00.5"),
        ("timestamp_s '2026-03-02 08:30:01'", "timestamp without time zone", "2026-03-02 08:30:01"),
        ("interval '1 month 2 days 3 seconds'", "interval", "1 mon 2 days 00:00:03"),
        (f"uuid '{uuid}'", "uuid", uuid),
        ("'ab'::blob", "bytea", r"\x6162"),
        ("'高'::enum('高', '低')", "text", "高"),
        ("''", "text", ""),
        ("[1.5]", "json", "[1.5]"),
        ("false", "boolean", "false"),
    ]
    cells = ", ".join(
        f'{value} as "{n} ""列""{"长" * 30}"' for n, (value, _, _) in enumerate(cases)
    )
    shop.change(f"""create table results."It's odd" as select {cells};
        create table results.times as select timestamptz '2026-03-02 08:00:00+08' as moment""")
    publish()
    names = ", ".join(f"c{n}" for n in range(len(cases)))
    asked = ", ".join(f"pg_typeof(c{n})::text, c{n}::text" for n in range(len(cases)))
    [row] = pg(f"""select {asked} from results."It's odd" as odd({names})""")
    assert list(zip(row[::2], row[1::2], strict=True)) == [case[1:] for case in cases]
    assert pg("select moment = '2026-03-02 00:00Z' from results.times") == [(True,)]


def test_decimals_keep_every_digit(shop, publish, pg):
    shop.change("""create table marts.money as
        select (sign || digits || 'e' || power)::decimal(38, 9) as wide,
            try_cast(wide as decimal(18, 2)) as cents, wide::varchar as a, cents::varchar as b
        from unnest(['', '-']) as s(sign), unnest([0, 1, 10001, 99999999, 123456789]) as d(digits),
            range(-9, 20) as p(power)""")
    publish()
    same = "select count(*) from marts.money where wide::text = a and cents::text is not distinct from b"
    assert pg(same) == [(290,)]


@pytest.mark.parametrize("change", ["", "alter table marts.sales add column note text"])
def test_readers_see_the_old_rows_while_new_ones_load(shop, publish, pg, monkeypatch, change):
    shop.change(f"delete from marts.sales where id = 2; {change}")
    seen, copy = [], publishing._copy
    monkeypatch.setattr(publishing, "_copy", lambda *given: (copy(*given), seen.append(pg(SALES))))
    publish()
    assert (seen, pg(SALES)) == ([FIRST, FIRST], FIRST[:1])


def test_a_long_reader_holds_up_only_a_change_of_columns(shop, publish, pg):
    with ThreadPoolExecutor() as pool:
        with reading(pg):
            publish()
            shop.change("alter table marts.sales add column note text default 'new'")
            running = pool.submit(publishing.publish, shop.folder, pg.url)
            waits = "select 1 from pg_stat_activity where wait_event = 'PgSleep'"
            while not (pg(waits) or running.done()):
                pass
            assert pg(SALES) == FIRST and not running.done()
        running.result()
    assert pg("select distinct note from marts.sales") == [("new",)]


def test_views_and_grants_survive_changed_columns(shop, publish, pg):
    pg("""create view every with (security_barrier) as select id, item from marts.sales;
        create view upper_view as select id from every;
        comment on view every is 'Mine'; comment on column every.id is 'Key';
        grant usage on schema marts to dashboards; grant select on marts.sales, every to dashboards;
        grant select (id) on upper_view to dashboards with grant option;
        alter default privileges grant all on tables to public""")
    state = """select relname::text, relacl::text, reloptions::text, obj_description(oid),
        col_description(oid, 1), (select attacl::text from pg_attribute where attrelid = oid and attnum = 1)
        from pg_class where relname in ('every', 'upper_view', 'sales') order by 1"""
    pg("grant select on upper_view to admin")
    before = pg(state)
    shop.change("""create or replace table marts.sales as select 7 as added, 'A1' as id;
        comment on table marts.sales is 'What O''Neil sold.'""")
    assert "no longer has item" in publish()
    assert pg("select * from marts.sales") == [("A1", None, 7)]
    assert type(pg)(pg.url.replace("admin", "dashboards"))("select * from upper_view") == [("A1",)]
    assert pg(state) == before


@pytest.mark.parametrize(
    ("there", "here", "cause"),
    [
        ("", "create table results.z as select chr(0) as bad", "results.z"),
        ("create table results.z (n int)", "create table results.z (n int)", "not made by"),
        (
            "create table results.z (like results.totals including all)",
            "create table results.z as from results.totals",
            "not made by",
        ),
        (
            "create view doubled as select total * 2 from results.totals",
            "alter table results.totals alter total type text",
            "doubled",
        ),
        (
            """create unique index on marts.sales (id);
            create table notes (id int references marts.sales (id) on delete cascade)""",
            "",
            "foreign key from notes",
        ),
    ],
)
def test_a_failure_leaves_the_old_data(shop, publish, pg, there, here, cause):
    pg(f"{there}; select 1")
    shop.change(f"delete from marts.sales; {here}")
    assert cause in publish(fails=True)
    assert pg(SALES) == FIRST


def test_two_publishes_at_once_do_not_double_the_rows(shop, publish, pg):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: publishing.publish(shop.folder, pg.url), range(4)))
    assert pg(SALES) == FIRST


def test_real_data_replaces_the_sample_but_not_the_reverse(shop, publish, pg):
    shop.call_it_the_sample()
    assert "holds real data" in publish(fails=True)
    assert "generated" in publish("--prefix", "trial_")
    shop.change("drop table meta.builds; drop table results.totals; create table results.n (n int)")
    assert "trial_results.totals is no longer" in publish("--prefix", "trial_")
    assert pg("select count(*) from trial_marts.sales") == [(2,)]


def test_an_owner_of_the_schemas_needs_no_other_right(shop, pg):
    pg(
        "create schema marts authorization dashboards; create schema results authorization dashboards"
    )
    assert shop("publish", pg.url.replace("admin", "dashboards")).exit_code == 0
    assert pg(SALES) == FIRST


def test_a_password_is_never_printed(shop, pg, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", "s3cret")
    urls = {
        pg.url: "authentication failed",
        pg.url.replace("@", ":s3cret@"): "PGPASSWORD",
        f"{pg.url}?password=s3cret": "PGPASSWORD",
    }
    for url, cause in urls.items():
        result = shop("publish", url)
        assert result.exit_code == 1 and cause in result.output and "s3cret" not in result.output
