"""What the report says, and what it keeps to itself."""

import re
from datetime import date

import pytest
from click.testing import CliRunner

from duckgrove.cli import main
from duckgrove.pipelines.report.page import write_report


@pytest.fixture(scope="module")
def english(sample_pages, text_of):
    return text_of(sample_pages["en"].read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("sentence", "query"),
    [
        ("Expect {:,.0f} in sales", "select sum(forecast) from results.revenue_forecast"),
        ("Budget {:,.0f} for stock", "select sum(amount) from results.purchase_plan"),
        ("Set aside {:,} units", "select sum(quantity) from results.supply_allocation"),
        (
            "with {:,.0f} of",
            "select sum(money_at_risk) from results.arrears_worklist where rank <= 20",
        ),
        ("menus for {} children", "select count(distinct child_id) from results.meal_plan"),
    ],
)
def test_the_answers_agree_with_the_tables(english, sample, sentence, query):
    assert sentence.format(*sample.sql(query).fetchall()[0]) in english


def test_generated_data_is_labelled_in_every_section(english, changed):
    assert english.count("Generated data") == 5
    assert "Generated data" not in changed("update meta.builds set is_generated = false", "power")


def test_the_sample_shows_no_address_or_card_number(english, sample):
    private = sample.sql("""
        select address from sources.customers union select card_id::varchar from sources.sales
    """).fetchall()
    assert len(private) > 1000
    assert {value for (value,) in private} & set(re.findall(r"\w{5,}", english)) == set()


def test_a_rule_on_an_address_does_not_list_its_values(build_project, text_of):
    streets = ("Elm Street", "Oak Avenue")
    customers = [f"{n},{streets[n % 2]},{'ab'[(n + (n % 9 == 0)) % 2]}" for n in range(200)]
    files = {
        "duckgrove.toml": '[sources.power_customers]\ncolumns = { home_address = "home_address" }',
        "raw/power_customers.csv": "\n".join(["customer_id,home_address,class", *customers]),
        "raw/power_sales.csv": "customer_id,billed_on,kwh\n1,2026-03-02,5\n",
    }
    db = build_project(files, ["results.power_model_status", "results.power_classes"])
    assert "Elm Street" in str(db.sql("select rule from results.power_rules").fetchall())
    for language, hidden in (("en", "(not shown)"), ("zh", "（不显示）")):
        text = text_of(write_report(build_project.folder, language).read_text(encoding="utf-8"))
        assert hidden in text and "Elm" not in text and "Oak" not in text


@pytest.mark.parametrize(
    ("application", "change", "verdict"),
    [
        ("revenue", "update results.revenue_backtest set actual = actual * 2", "Use with care"),
        ("revenue", "delete from results.revenue_backtest", "Untested"),
        (
            "customers",
            "update results.customer_model_comparison set accuracy = 0.5",
            "Use with care",
        ),
        ("power", "update results.power_model_status set beats_baseline = false", "Use with care"),
        (
            "meals",
            "update meta.checks set failing_rows = 1 where table_name like '%not_given'",
            "Use with care",
        ),
    ],
)
def test_a_poor_record_lowers_the_verdict(english, changed, text_of, application, change, verdict):
    assert verdict not in english
    text = text_of(changed(change, application))
    assert verdict in text and "Holds up" not in text


def test_an_old_answer_says_so(changed):
    assert "Out of date" not in changed("select 1", "power")
    assert "Out of date" in changed("select 1", "power", today=date(2999, 1, 1))


def test_empty_results_give_a_page_that_claims_nothing(changed, text_of):
    tables = changed.db.sql("select table_name from duckdb_tables() where schema_name = 'results'")
    emptied = ";".join(f"delete from results.{name}" for (name,) in tables.fetchall())
    text = text_of(changed(emptied))
    assert "No outlet can be forecast" in text and "No child has a meal plan" in text
    assert not re.search(r"Holds up|\bnan\b", text)


def test_five_thousand_children_all_reach_the_page(changed):
    copies = "cross join range(50) as copies (n)"
    page = changed(
        f"""
        create or replace table results.kitchen_orders as
        select orders.* replace (class_id || '/' || n as class_id) from results.kitchen_orders as orders {copies};
        create or replace table results.meal_plan_status as
        select children.* replace (
            class_id || '/' || n as class_id, child_id || '/' || n as child_id,
            if(child_id < 'C005', 'no plan', status) as status
        )
        from results.meal_plan_status as children {copies}
        """,
        "meals",
    )
    assert page.count('<table class="menu">') == page.count('<table class="barred') == 200
    assert "First see to 200 children" in page and "C004/49" in page
    assert len(page) < 2_000_000


def test_four_thousand_products_are_cut_to_the_first_few(changed, text_of):
    page = changed(
        """
        insert into results.product_demand by name
        select 'X' || n as product_id, n as expected_amount, 'ok' as status
        from range(4000 - (select count(*) from results.product_demand)) as numbers (n)
        """,
        "customers",
    )
    assert "Showing 25 of 4,000" in text_of(page) and len(page) < 300_000


def test_a_never_serve_list_keeps_each_child_whole(changed, text_of):
    page = changed(
        """
        update results.kitchen_orders set never_serve_to = null;
        update results.kitchen_orders set name = 'Custard', never_serve_to = 'A1 (egg; milk); B2 (egg)'
        where rowid = (select min(rowid) from results.kitchen_orders)
        """,
        "meals",
    )
    assert "A1 (egg; milk) Custard B2 (egg) Custard" in text_of(page)


def test_the_command_reports_rejected_rows_without_quoting_them(build_project, text_of):
    good = "".join(f"2026-03-{day:02},5,1\n" for day in range(1, 29)) * 10
    sales = f"paid_at,amount,card_id\n{good}2026-03-02,5,6222020200112233,9 Elm Street\n"
    settings = "[files.sales]\nbad_rows = 'skip'\n"
    build_project({"raw/sales.csv": sales, "duckgrove.toml": settings}, "marts.daily_revenue")
    result = CliRunner().invoke(main, ["report", "--project", str(build_project.folder)])
    assert result.exit_code == 0, result.output
    page = (build_project.folder / "report.html").read_text(encoding="utf-8")
    assert "1 rejected row" in page and "sales.csv 1 282" in text_of(page)
    assert "No application has results" in page
    assert "6222020200112233" not in page and "Elm" not in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "Run build first"),
        (["--output", "warehouse.duckdb"], "must end in .html"),
        (["--output", "no/such/report.html"], "There is no folder"),
    ],
)
def test_what_cannot_be_reported_is_refused(tmp_path, options, message):
    result = CliRunner().invoke(main, ["report", "--project", str(tmp_path), *options])
    assert result.exit_code == 1 and message in result.output
    assert list(tmp_path.iterdir()) == []
