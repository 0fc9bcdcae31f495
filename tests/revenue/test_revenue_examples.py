"""Public files, as they are, against sums made without duckgrove or DuckDB."""

from decimal import Decimal

import pandas as pd
import pytest

FORECAST = ["daily_revenue", "revenue_forecast"]


def forecast_days(db):
    """Count each outlet's forecasts that are within half to twice its last month's median."""
    rows = db.sql(
        """
        select outlet, count(*) filter (forecast between usual / 2 and usual * 2)
        from results.revenue_forecast
        inner join (
            select outlet, list_median(arg_max(revenue, day, 28)) as usual
            from marts.daily_revenue
            group by outlet
        ) using (outlet)
        group by outlet
        """
    )
    return dict(rows.fetchall())


def test_kiel_bakery(example_project, public_data):
    folder = public_data / "revenue/kiel_bakery"
    db = example_project("kiel_bakery", *folder.iterdir(), select=FORECAST)
    sales = pd.read_csv(folder / "umsatzdaten_gekuerzt.csv", dtype={"Warengruppe": str})
    revenue = db.sql("select outlet, sum(revenue)::double from marts.daily_revenue group by outlet")
    expected = sales.groupby("Warengruppe").Umsatz.sum().to_dict()
    assert dict(revenue.fetchall()) == pytest.approx(expected, abs=0.01)

    def days_also_in(name):
        return sales.Datum.isin(pd.read_csv(folder / name).Datum).sum()

    assert db.sql(
        "select count(*), count(Temperatur), count(KielerWoche) from marts.daily_revenue"
    ).fetchall() == [(len(sales), days_also_in("wetter.csv"), days_also_in("kiwo.csv"))]
    # The sixth group is sold only before Christmas.
    assert forecast_days(db) == dict.fromkeys("12345", 14)


def test_korean_canteen(example_project, public_data):
    folder = public_data / "revenue/korea_lh_canteen"
    db = example_project("korea_lh_canteen", *folder.iterdir(), select=FORECAST)
    diners = pd.read_csv(folder / "train.csv")
    weather = pd.read_csv(folder / "weather.csv", encoding="cp949").set_index("일시")
    assert db.sql(
        "select sum(revenue), min(temperature)::double from marts.daily_revenue"
    ).fetchall() == [
        (diners.중식계.sum() + diners.석식계.sum(), weather["평균기온(°C)"][diners.일자].min())
    ]
    assert forecast_days(db) == {"lunch": 10, "dinner": 10}


def test_french_bakery(example_project, public_data):
    path = public_data / "revenue/french_bakery_pos/Bakery sales.csv.zip"
    db = example_project("french_bakery_pos", path, select=FORECAST)
    lines = pd.read_csv(path)
    cents = lines.unit_price.str.replace(r"\D", "", regex=True).astype(int) * lines.Quantity
    by_day = cents.groupby(lines.date).sum()
    revenue = db.sql("select day::text, revenue from marts.daily_revenue").fetchall()
    assert dict(revenue) == {day: Decimal(total) / 100 for day, total in by_day.items()}
    assert forecast_days(db) == {"all": 14}


def test_dalian_weather_reads_the_same_in_both_layouts(build_project, public_data):
    folder = public_data / "revenue/tianqihoubao_dalian"
    # Without its merge markers and second header, this file still has every day twice.
    header, *lines = (folder / "dalian_weather.csv").read_text("utf-8").splitlines()[1:]
    weather = "\n".join([header, *(line for line in lines if line.startswith(("2", ",")))])
    split = pd.read_csv(folder / "dalian_weather_2022_2024.csv").dropna(subset="日期")
    days = pd.to_datetime(split["日期"], format="%Y年%m月%d日").dt.date
    db = build_project(
        {
            "raw/sales.csv": "paid_at,amount\n" + "".join(f"{day},1\n" for day in days),
            "raw/weather.csv": weather,
            "duckgrove.toml": '[sources.weather]\nfile = "weather"\n'
            'columns = { day = "date", condition = "weather", high = "temp" }',
        },
        "daily_revenue",
    )
    found = db.sql(
        "select day, revenue, condition, night_condition, high, low from marts.daily_revenue"
    )
    assert sorted(found.fetchall()) == sorted(
        (day, 1, row[1].strip(), row[2].strip(), row[3], row[4])
        for day, row in zip(days, split.to_numpy(), strict=True)
    )


def test_the_weather_sites_own_headers_need_no_settings(build_project, public_data):
    weather = public_data / "revenue/tianqihoubao_dalian/dalian_weather_2022_2024.csv"
    db = build_project(
        {"raw/sales.csv": "日期,金额\n2022-01-01,1\n", "raw/weather.csv": weather}, "daily_revenue"
    )
    found = db.sql("select condition, high, low from marts.daily_revenue")
    assert found.fetchall() == [("多云", 7, -7)]
