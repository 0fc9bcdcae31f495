"""Chinese throughout, and rules in words."""

import re

import pytest

from duckgrove.pipelines.report import rules
from duckgrove.pipelines.report.language import Language
from duckgrove.pipelines.report.section import Row

ENGLISH, CHINESE = Language("en"), Language("zh")


def words_in(text):
    return set(re.findall("[A-Za-z]{3,}", text))


def test_the_chinese_page_has_no_english_but_the_users_own(sample_pages, sample, text_of):
    typed = sample.sql("""
        select outlet from results.revenue_outlets
        union select allergies from sources.children
        union select column_name from (describe sources.customers)
        union select shop_type from sources.customers
        union select region from marts.power_dim_region
        union select tariff from marts.power_dim_tariff
    """).fetchall()
    names = words_in(f"{typed} duckgrove sample XGBoost FTRL")
    assert words_in(text_of(sample_pages["zh"].read_text(encoding="utf-8"))) - names == set()


def test_every_packaged_warning_has_chinese(sample):
    checks = sample.sql("select table_name, message from meta.checks where severity = 'warn'")
    assert [name for name, text in checks.fetchall() if CHINESE.warning(name, text) == text] == []


@pytest.mark.parametrize(
    ("phrase", "chinese"),
    [
        ("Nothing overdue yet; late with 2 of 9 recent bills", "尚未逾期；近 9 张账单中 2 张逾期"),
        ("over 5 kWh and at most 9.5 kWh or unknown", "高于 5 千瓦时且不超过 9.5 千瓦时或未知"),
        ("ordered it once or 6 or more times", "订购1次或6次及以上"),
        ("lunch has no vegetable on days 1, 3", "第 1, 3 天的午餐没有蔬菜"),
        ("vitamin_a 4.0% below its floor", "维生素A比下限低 4.0%"),
        ("something new and unheard of", "something new and unheard of"),
    ],
)
def test_a_steps_phrases_are_translated_or_left_whole(phrase, chinese):
    assert (ENGLISH.note(phrase), CHINESE.note(phrase)) == (phrase, chinese)


def test_an_allergy_stays_as_it_was_typed():
    note = 'allergy not recognised: "fruit". Reword it, or add it to allergen_names and label the dishes'
    assert "“fruit”" in CHINESE.note(note)


@pytest.mark.parametrize(
    ("feature", "operator", "values", "words"),
    [
        ("type", "in", ["a", "b"], "it is A or b (or blank)"),
        ("type", "not in", ["b"], "it is anything but b"),
        ("type", "not in", [], "it is known"),
        ("age", "<=", ["3"], "it is at most 3 (or blank)"),
        ("text:home_address", "in", ["9 Elm Street"], "it has certain values (not shown)"),
        ("银行卡号", ">", ["6222020200112233"], "it has certain values (not shown)"),
    ],
)
def test_a_term_in_words(feature, operator, values, words):
    term = {"feature": feature, "operator": operator, "values": values, "or_null": True}
    assert rules.word(term, "it", {"a": "A"}, ENGLISH) == words


def test_rules_that_begin_alike_share_a_branch():
    found = [Row(conditions=list(path)) for path in ("ax", "b", "ayz")]
    a, b = rules.grow(found, "all").branches
    assert [branch.words for branch in a.branches] == ["x", "y"] and a.depth == 2
    assert [a.branches[0].rule, b.rule, a.branches[1].branches[0].rule] == found
