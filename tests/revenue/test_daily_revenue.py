"""Hand-written rows, with the faults that real files have."""

from datetime import date

import pytest
from pydantic import ValidationError

from duckgrove.errors import GroveError
from duckgrove.pipelines.applications.revenue import RevenueSettings

SALES = """paid_at,amount,outlet,card_id,gender
2026-03-02 07:10:00,10.10,一食堂,1,男
2026-03-02 12:00:00,20.20,一食堂,1,Male
2026-03-02 12:05:00,9.70,一食堂,2,女
2026-03-02 12:06:00,-5.00,一食堂,2,女
2026-03-02 12:07:00,80.00,O'Neil,3,femme
2026-03-03 12:00:00,7.00,一食堂,4,保密
2026-03-03 12:00:00,3.00,O'Neil,5,
2026-03-04 00:00:00,0,一食堂,,
2026-03-05 23:59:59,4.00,,6,F
2026-03-06 00:00:00,999.00,一食堂,1,男
,50.00,一食堂,1,男
"""
WEATHER = """day,condition,high,low,Revenue,note
2026-03-02,晴 /  多云,7℃/-7℃,,1,windy
2026-03-02,晴 /  多云,7℃/-7℃,,1,windy
2026-03-03,小雨,-8~-1°C,,2,
2026-03-03,小雨,-.6,-9,2,
2026-03-05,Sunny,n.a,3℃,3,
"""
CALENDAR = """day,outlet,is_holiday,is_open,note
2026-03-02,,是,,festival
2026-03-02,,是,,festival
2026-03-02,O'Neil,No,,
2026-03-03,一食堂,maybe,否,
2026-03-04,,,no,
"""
STOCK = """day,category,amount,outlet
2026-03-02,肉类,10.00,
2026-03-02,Meat,1.00,一食堂
2026-03-02,Grain & Oil,2.00,一食堂
2026-03-02,禽类,3.00,一食堂
2026-03-02,洗涤剂,4.00,一食堂
2026-03-04,蔬菜,6.00,
"""
SETTINGS = """[revenue]
as_of = 2026-03-05
genders = { female = ["Femme"] }
stock_categories = { meat = ["禽类"] }
"""


def day(number):
    return date(2026, 3, number)


def test_untidy_files(build_project):
    db = build_project(
        {
            "raw/sales.csv": SALES,
            "raw/weather.csv": WEATHER,
            "raw/calendar.csv": CALENDAR,
            "raw/stock_issues.csv": STOCK,
            "duckgrove.toml": SETTINGS,
        },
        "daily_revenue",
    )

    def rows(query):
        return db.sql(query).fetchall()

    assert not rows("from duckdb_columns() where schema_name = 'marts' and comment is null")

    def mart(columns):
        return rows(f"select {columns} from marts.daily_revenue order by day, outlet")

    # The 4th was closed and the 6th is after as_of.
    assert mart("outlet, day, revenue, refunds") == [
        ("O'Neil", day(2), 80, 0),
        ("一食堂", day(2), 35, 5),
        ("O'Neil", day(3), 3, 0),
        ("一食堂", day(3), 7, 0),
        ("unknown", day(5), 4, 0),
    ]
    assert mart("visits, male_visits, female_visits, unknown_gender_visits, cards") == [
        (1, 0, 1, 0, 1),
        (3, 2, 1, 0, 2),
        (1, 0, 0, 1, 1),
        (1, 0, 0, 1, 1),
        (1, 0, 1, 0, 1),
    ]
    assert mart("condition, night_condition, high, low")[::2] == [
        ("晴", "多云", 7, -7),
        ("小雨", None, -0.6, -9),
        ("Sunny", None, None, 3),
    ]
    assert mart("is_holiday") == [(False,), (True,), (False,), (None,), (False,)]
    assert mart("weather_revenue, note, calendar_note")[0] == (1, "windy", "festival")
    # The 10.00 of meat with no outlet is shared 80 to 40.
    stock = "stock_meat::text, stock_grain_and_oil, stock_eggs, stock_other, stock_total::text"
    assert mart(stock)[:3] == [
        ("6.6667", 0, 0, 0, "6.6667"),
        ("7.3333", 2, 0, 4, "13.3333"),
        (None,) * 5,
    ]
    assert rows("select sum(amount) from marts.daily_stock") == [(26,)]

    assert rows("select word from checks.revenue_unknown_words order by word") == [
        ("maybe",),
        ("保密",),
        ("洗涤剂",),
    ]
    assert rows("from checks.revenue_stock_without_sales") == [(None, day(4), 6)]
    assert rows("from checks.revenue_incomplete_rows") == [("sales", None, "一食堂", 50)]
    assert rows("select source, day from checks.revenue_conflicting_days") == [("weather", day(3))]
    assert rows("select cell from checks.revenue_unreadable_temperatures") == [("n.a",)]
    assert rows("from checks.revenue_calendar_mismatches") == [
        ("一食堂", day(3), "closed, but has sales")
    ]
    assert rows("from checks.revenue_repeated_exports") == []


def test_an_export_pasted_twice_with_only_the_required_columns(build_project):
    first = "paid_at,amount\n2026-03-02,5\n2026-03-02,5\n2026-03-02,6\n"
    pasted = "2026-03-03,5\n2026-03-03,6\n"
    db = build_project({"raw/sales.csv": first + 2 * pasted + "2062-03-04,1\n"}, "daily_revenue")
    assert db.sql(
        "select outlet, revenue, male_visits, cards, is_holiday, high, stock_total"
        " from marts.daily_revenue where day = '2026-03-02'"
    ).fetchall() == [("all", 16, None, None, None, None, None)]
    assert db.sql("from checks.revenue_repeated_exports").fetchall() == [("sales", None, day(3), 2)]
    assert db.sql("from checks.revenue_stray_dates").fetchall() == [(day(3), date(2062, 3, 4))]


def test_a_users_word_overrides_its_default_meaning():
    categories = RevenueSettings(stock_categories={"meat": ["Fish"]}).stock_categories
    assert {"Fish", "肉类"} <= set(categories["meat"])
    assert "fish" not in categories["seafood"]


@pytest.mark.parametrize(
    ("categories", "message"),
    [({"meet": ["x"]}, "Did you mean 'meat'"), ({"meat": ["x"], "eggs": ["X"]}, "under both")],
)
def test_a_bad_vocabulary_is_refused(categories, message):
    with pytest.raises(ValidationError, match=message):
        RevenueSettings(stock_categories=categories)


def test_outlets_spelled_two_ways_and_an_as_of_before_all_sales_are_reported(build_project):
    outlets = ["North", "north.", "Ｎｏｒｔｈ", "South", "一食堂", "二食堂"]
    sales = "日期,金额,门店\n" + "".join(f"2024-03-01,1,{outlet}\n" for outlet in outlets)
    db = build_project({"raw/sales.csv": sales}, "daily_revenue")
    found = db.sql("select outlet from checks.revenue_similar_outlets").fetchall()
    assert {outlet for (outlet,) in found} == set(outlets[:3])
    with pytest.raises(GroveError, match="Every sale is later than as_of"):
        build_project({"duckgrove.toml": "[revenue]\nas_of = 2023-03-01"})
