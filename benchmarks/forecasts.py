"""`forecast` and `backtest` with default settings: accuracy, intervals, speed and memory.

`accuracy` scores the four fixed tasks beside Chronos-2's stored WAPE. `further` scores other series
rolled up from the public data, beside statsforecast's AutoETS. `unseen` adds the seasonal naive, on
series that had no part in settling the defaults. `speed` forecasts all 829 Recruit restaurants
beside AutoETS, on the same cores. All but the first need `pip install statsforecast`.
"""

import argparse
import statistics
import tempfile
import zipfile
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from duckdb import DuckDBPyConnection
from measure import peak_gigabytes, public_data, seconds

import duckgrove
from duckgrove.udf.quoting import literal


class Task(NamedTuple):
    """A query for `series`, `day`, `value` and the known columns, and how it is backtested."""

    query: str
    origins: int
    horizon: int = 14
    step: str = "day"


CHRONOS_2 = {"kiel": 0.1292, "korea": 0.1070, "french": 0.1816, "recruit": 0.2865}
FIXED = {
    name: Task(f"from {name}", origins)
    for name, origins in zip(CHRONOS_2, (26, 26, 13, 8), strict=True)
}


def largest(table: str, count: int) -> str:
    top = f"select series from {table} group by all order by sum(value) desc, series limit {count}"
    return f"from {table} where series in ({top})"


def rolled_up(query: str, step: str, origins: int, horizon: int) -> Task:
    # The first and last periods may be partial.
    periods = f"""
        select series, date_trunc('{step}', days.day)::date as day, sum(value) as value
        from ({query}) as days group by all
    """
    inner = (
        "day > min(day) over (partition by series) and day < max(day) over (partition by series)"
    )
    return Task(f"from ({periods}) qualify {inner}", origins, horizon, step)


OTHER_RESTAURANTS = """
    from restaurants where series in (
        select series from restaurants anti join recruit using (series)
        group by series having count(*) > 200 order by md5(series) limit 30
    )
"""
FURTHER = {
    "bakery products": Task(largest("bakery_products", 8), 13),
    "wholesaler": Task("from wholesaler", 13),
    "grocery departments": Task(largest("departments", 8), 8),
    "other restaurants": Task(OTHER_RESTAURANTS, 6),
    "kiel by week": rolled_up("from kiel", "week", 13, 8),
    "bakery products by week": rolled_up(largest("bakery_products", 12), "week", 8, 4),
    "departments by week": rolled_up(largest("departments", 12), "week", 6, 4),
    "restaurants by week": rolled_up("from recruit", "week", 8, 4),
    "kiel by month": rolled_up("from kiel", "month", 6, 6),
    "korea by month": rolled_up("from korea", "month", 6, 6),
    "power by month": rolled_up(largest("power_regions", 10), "month", 6, 12),
}
UNSEEN = {
    "catering": Task("from catering", 6),
    "co2": Task("from co2", 13, 8, "week"),
    "equipment": Task("from equipment", 6, 12, "month"),
    "sea temperature": Task("from sea", 6, 12, "month"),
    "us economy": Task("from economy", 8, 4, "quarter"),
    "nile": Task("from nile", 6, 5, "year"),
    "sunspots": Task("from sunspots", 6, 5, "year"),
}
# Each step's frequency in pandas, and its season.
STEPS = {
    "day": ("D", 7),
    "week": ("7D", 52),
    "month": ("MS", 12),
    "quarter": ("QS", 4),
    "year": ("YS", 1),
}


def load(folder: Path) -> DuckDBPyConnection:
    """Return a connection with a view for each source. Zipped files are unpacked into `folder`."""
    data, db = public_data(), duckgrove.connect()
    for archive in data.glob("revenue/*/*.zip"):
        zipfile.ZipFile(archive).extractall(folder)

    def file(name: str) -> str:
        return literal(str(data / name if "/" in name else folder / name))

    views = {name: f"from {file(f'tasks/forecast_{name}.parquet')}" for name in FIXED} | {
        "restaurants": f"""
            select air_store_id as series, visit_date as day, visitors as value,
                holiday_flg as is_holiday
            from {file("air_visit_data.csv")}
            join {file("revenue/recruit_restaurants/date_info.csv")} on calendar_date = visit_date
        """,
        "bakery_products": f"""
            select article as series, date as day, sum(quantity) as value
            from {file("Bakery sales.csv")} group by all
        """,
        "wholesaler": f"""
            unpivot (
                select invoicedate::date as day, sum(quantity * unitprice) as revenue,
                    count(distinct invoiceno) * 300 as orders, count(*) * 20 as lines
                from {file("customers/online_retail/online_retail.parquet")} group by all
            ) on revenue, orders, lines into name series value value
        """,
        "departments": f"""
            select department as series, transaction_timestamp::date as day,
                sum(sales_value) as value
            from {file("customers/complete_journey/transactions.parquet")}
            join {file("customers/complete_journey/products.parquet")} using (product_id)
            where year(transaction_timestamp) = 2017 group by all
        """,
        "power_regions": f"""
            select region::varchar as series, invoice_date::date as day,
                sum(consommation_level_1) as value
            from {file("power/steg_tunisia/invoice_test.parquet")}
            join {file("power/steg_tunisia/client_test.csv")} using (client_id)
            where counter_type = 'ELEC' and year(invoice_date::date) between 2006 and 2018
            group by all
        """,
    }
    for name, query in views.items():
        db.execute(f"create view {name} as {query}")
    return db


def load_unseen(db: DuckDBPyConnection) -> None:
    """Add views of a restaurant's sales and of the series that come with statsmodels."""
    from statsmodels import datasets

    def file(name: str) -> str:
        return literal(str(Path(datasets.__file__).parent / name / f"{name}.csv"))

    sales = literal(str(public_data() / "revenue/china_catering_sale/catering_sale.xls"))
    views = {
        "catering": f"select 1, * from read_table({sales})",
        "co2": f"select 1, strptime(date::varchar, '%Y%m%d')::date, co2 from {file('co2')}",
        "equipment": f"select 1, strptime(#1, '%b-%d-%Y')::date, #2 from {file('elec_equip')}",
        "sea": f"""
            select 1, strptime(year || name, '%Y%b')::date, value
            from (unpivot (from {file("elnino")}) on * exclude (year))
        """,
        "economy": f"""
            select name, make_date(year, 3 * quarter - 2, 1), value from (
                unpivot (from {file("macrodata")}) on realgdp, realcons, realinv, realgovt, realdpi
            )
        """,
        "nile": f"select 1, make_date(year, 1, 1), volume from {file('nile')}",
        "sunspots": f"select 1, make_date(year, 1, 1), sunactivity from {file('sunspots')}",
    }
    for name, query in views.items():
        db.execute(f"create view {name} (series, day, value) as {query}")


def backtest(db: DuckDBPyConnection, task: Task, method: str) -> tuple[float, float]:
    """Keep the tables `task` and `tested`, and return the WAPE and the intervals' coverage."""
    db.execute(f"create or replace table task as {task.query}")
    known = [name for name in db.table("task").columns if name not in ("series", "day", "value")]
    db.execute(f"""
        create or replace table tested as
        from backtest('task', 'day', 'value', {task.horizon}, {task.origins}, {literal(known)},
            ['series'], {{method: {literal(method)}}})
        where status = 'ok'
    """)
    return db.sql("""
        select sum(abs(forecast - actual)) / sum(actual),
            avg((actual between lower and upper)::integer)
        from tested
    """).fetchall()[0]


def by_peers(
    history: pd.DataFrame, horizon: int, step: str, jobs: int, with_naive: bool
) -> pd.DataFrame:
    """Forecast each series from the table's last day. The peers need its absent days filled."""
    from statsforecast import StatsForecast
    from statsforecast.models import AutoETS, SeasonalNaive

    frequency, season = STEPS[step]
    wide = history.pivot(index="day", columns="series", values="value").asfreq(frequency)
    filled = wide.interpolate().melt(ignore_index=False).dropna().reset_index()
    models = [AutoETS(1 if step == "week" else season), *[SeasonalNaive(season)] * with_naive]
    return StatsForecast(models, frequency, jobs).forecast(
        horizon, filled, level=[80], id_col="series", time_col="day", target_col="value"
    )


def accuracy(db: DuckDBPyConnection, method: str) -> None:
    ratios = []
    for name, task in FIXED.items():
        wape, covered = backtest(db, task, method)
        ratios.append(wape / CHRONOS_2[name])
        print(f"{name:8} WAPE {wape:.4f}, {ratios[-1]:.3f} of Chronos-2's; covered {covered:.1%}")
    print(f"Geometric mean {statistics.geometric_mean(ratios):.3f} (target 0.93)")


def beside_peers(db: DuckDBPyConnection, method: str, tasks: dict[str, Task]) -> None:
    with_naive = tasks is UNSEEN
    for name, task in tasks.items():
        wape, covered = backtest(db, task, method)
        rows, tested = db.table("task").df(), db.table("tested").df()
        theirs = tested.merge(
            pd.concat(
                by_peers(
                    rows[rows.day <= origin], task.horizon + 20, task.step, 1, with_naive
                ).assign(origin=origin)
                for origin in tested.origin.unique()
            )
        )
        peers = ", ".join(
            f"{peer} {(theirs[peer] - theirs.actual).abs().sum() / theirs.actual.sum():.4f}"
            for peer in theirs.filter(["AutoETS", "SeasonalNaive"])
        )
        print(f"{name:24} WAPE {wape:.4f}, {peers}; covered {covered:.1%}", flush=True)


def speed(db: DuckDBPyConnection, method: str, every: int, folder: Path) -> None:
    path = literal(str(folder / "restaurants.parquet"))
    db.execute(f"""
        copy (from restaurants qualify dense_rank() over (order by series) % {every} = 0) to {path}
    """)
    call = f"""
        from forecast({path}, 'day', 'value', group_by := ['series'],
            options := {{method: {literal(method)}, country: 'JP'}})
    """
    [(threads,)] = db.sql("select current_setting('threads')").fetchall()
    history = db.sql(f"from {path}").df()
    ours = seconds(lambda: db.sql(call).fetchall(), runs=2)
    theirs = seconds(lambda: by_peers(history, 14, "day", threads, with_naive=False), runs=1)
    print(f"{history.series.nunique()} restaurants on {threads} cores")
    print(f"forecast {ours:.1f} s, AutoETS {theirs:.1f} s: {theirs / ours:.1f}x faster (target 5x)")
    print(f"Peak memory {peak_gigabytes(call):.2f} GB (target under 2)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["accuracy", "further", "unseen", "speed"])
    parser.add_argument("--method", default="blend")
    parser.add_argument("--every", type=int, default=1, help="time only each nth restaurant")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        db = load(Path(folder))
        if given.part == "speed":
            speed(db, given.method, given.every, Path(folder))
        elif given.part == "unseen":
            load_unseen(db)
            beside_peers(db, given.method, UNSEEN)
        elif given.part == "further":
            beside_peers(db, given.method, FURTHER)
        else:
            accuracy(db, given.method)


if __name__ == "__main__":
    main()
