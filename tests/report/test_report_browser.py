"""The report in headless Chromium."""

import shutil

import pytest

TRAP = """</td></text></svg><img src="data:," onerror="alert(1)"> $x^{ & {0}"""


@pytest.fixture(scope="module")
def browser():
    program = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if program is None:
        pytest.skip("no Chromium or Chrome is on PATH")
    api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Call it with a file to open it. The page may log nothing, and ask for nothing else."""
    page, events, opened = browser.new_page(), [], []
    for name in ("console", "pageerror", "dialog"):
        page.on(name, lambda event: events.append(str(event)))
    page.on("request", lambda request: events.append(request.url))

    def open_file(path):
        opened.append(path.as_uri())
        page.goto(path.as_uri())
        return page

    yield open_file
    page.close()
    assert [event for event in events if not event.startswith("data:")] == opened


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_sample_opens_offline_and_fits_a_phone(visit, sample_pages, language):
    page = visit(sample_pages[language])
    ids = page.eval_on_selector_all("section", "all => all.map(one => one.id)")
    assert ids == ["revenue", "customers", "power", "meals", "build"]
    heights = page.eval_on_selector_all("figure svg", "all => all.map(one => one.clientHeight)")
    assert len(heights) == 8 and min(heights) > 150
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 380


def test_printing_unfolds_every_never_serve_list(visit, sample_pages):
    page = visit(sample_pages["en"])

    def shown():
        return page.eval_on_selector_all(".barred", "all => all.map(one => one.checkVisibility())")

    assert shown()[0] and not all(shown())
    page.emulate_media(media="print")
    assert all(shown())


def test_users_text_stays_text_in_tables_trees_and_charts(visit, changed, tmp_path):
    columns = {
        "outlet": ["results.revenue_outlets", "results.revenue_forecast", "marts.daily_revenue"],
        "product_name": ["results.product_demand"],
        "customer_id": ["results.arrears_worklist"],
        "class": ["results.power_rules", "results.power_classes"],
        "words": ["staging.power_rule_terms"],
        "name": ["results.kitchen_orders"],
        "class_id": ["results.kitchen_orders"],
        "nutrient": ["results.meal_nutrition"],
        "message": ["meta.checks"],
    }
    sql = ";".join(
        f"update {table} set {column} = {column} || '{TRAP}'"
        for column, tables in columns.items()
        for table in tables
    )
    (tmp_path / "trap.html").write_text(changed(sql), encoding="utf-8")
    page = visit(tmp_path / "trap.html")
    assert page.locator("img, script").count() == 0
    for place in ("#revenue h4", "#customers .answer", "#power .node", ".menu", "svg", "#build td"):
        assert TRAP in "".join(page.locator(place).all_text_contents()), place
