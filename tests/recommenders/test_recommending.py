"""The recommender functions as a user calls them."""

import math

import duckdb
import pytest

from duckgrove.udf import cache
from duckgrove.udf.models.model import pack, unpack

EVERY = [
    "algorithm := 'blend'",
    "algorithm := 'item_cf'",
    "algorithm := 'lfm'",
    "algorithm := 'lfm', options := {solver: 'sgd'}",
    "options := {method: 'paper'}",
    "options := {members: ['ease']}",
]


@pytest.mark.parametrize("how", EVERY)
def test_it_finds_the_clubs_in_any_order_on_any_threads(clubs, train, ask, how):
    train("seen", how)
    [(value, baseline)] = ask(
        "select value, baseline from evaluate_recommender('model', 'later') where metric = 'ndcg'"
    )
    assert value > 2 * baseline
    assert ask("from recommend('model') semi join seen using (person, item)") == []
    [(same_club,)] = ask(
        "select avg((item % 4 = similar_item % 4)::int) from similar_items('model', 3)"
    )
    assert same_club > 0.9
    causes = "select person, replace(reason, 'because they liked ', '') as item from recommend('model', 2)"
    assert ask(f"{causes} except select person, item::text from seen") == []
    lists = ask("from recommend('model')")
    clubs.execute("set threads = 1")
    train("(select item, person from seen order by hash(person, item))", how, into="again")
    assert ask("from again") == ask("from model") and ask("from recommend('again')") == lists


@pytest.mark.parametrize(
    ("how", "people", "items"),
    [
        *((how, 1, 1) for how in [*EVERY, "algorithm := 'popular'"]),
        *((EVERY[0], *shape) for shape in [(1, 200), (200, 1), (20, 20)]),
    ],
)
def test_people_who_like_everything_get_it_again(train, ask, how, people, items):
    train(f"(from range({people}) as a(person), range({items}) as b(item))", how)
    assert ask("from recommend('model')") == []
    assert ask(
        "select count(*), bool_and(isfinite(score) and reason = 'liked before') "
        "from recommend('model', 500, repeat := true)"
    ) == [(people * items, True)]
    assert ask("from similar_items('model') where not isfinite(score)") == []


@pytest.mark.parametrize(
    "kind",
    [
        "{} * 500000000000000000 + 1",
        "{}::utinyint",
        "({} / 4)::decimal(6, 2)",
        "({} * 1e10)::double",
        "'黄鹤楼, O''Neil ' || {}",
        "'00' || {}",
        "md5({}::text)::uuid",
        "date '2026-01-01' + {}::int",
        "['c', 'b', 'a'][{} + 1]::enum('c', 'b', 'a', 'unused')",
    ],
)
def test_ids_come_back_under_their_own_names_and_types(db, ask, kind):
    db.execute(f"""
        create table t as select {kind.format("a")} as "顾客 ""id", {kind.format("b")} as Data
        from range(3) as x(a), range(3) as y(b) where a <> b;
        create table model as from train_recommender('t', '顾客 "id', 'Data')
    """)
    found = db.sql("from recommend('model', repeat := true) where reason = 'liked before'")
    assert found.columns == ['顾客 "id', "Data", "rank", "score", "reason"]
    assert found.types[:2] == db.table("t").types
    assert {row[:2] for row in found.fetchall()} == set(ask("from t"))
    one = kind.format("1")
    [(person, item, *_, reason)] = ask(
        f"from recommend('model', people := [{one}], items := [{one}])"
    )
    assert [(person, item)] == ask(f"select {one}, {one}") and reason.startswith("because")
    assert db.sql("from similar_items('model')").types[:2] == db.table("t").types
    # Beside a stranger, the others are still themselves.
    db.execute("""
        create table few as select "顾客 ""id" as person, Data as item from t;
        create table model2 as
        from train_recommender('(from few where person <> (select max(person) from few))',
            'person', 'item')
    """)
    found = ask(
        "select person, reason = 'popular (no history)' from recommend('model2', 1, "
        "people := '(select person::varchar from few)')"
    )
    assert dict(found) == dict(ask("select person, person = max(person) over () from few"))


def test_a_person_is_found_however_the_id_is_spelt(clubs, train, ask):
    train("seen", "algorithm := 'item_cf'")
    lists = ask("from recommend('model', people := [7])")
    assert ask("from recommend('model', people := ['007', '7', ' 7', '7.0'])") == lists
    assert ask(
        f"from recommend('model', items := $$(select '07' as person, {lists[0][1]} as item)$$)"
    ) == [lists[0]]


@pytest.mark.parametrize(
    ("kind", "stray"),
    [
        ("bigint", "abc"),
        ("bigint", "1.5"),
        ("tinyint", "300"),
        ("decimal(4, 1)", "1.25"),
        ("varchar::enum('0', '1', 'O''Neil')", "2"),
    ],
)
def test_a_person_that_the_ids_type_cannot_hold_is_named(train, ask, kind, stray):
    train(f"(select range::{kind} as person, range as item from range(2))")
    with pytest.raises(duckdb.Error, match=f"GroveError: `people` lists '{stray}', .* 'person'"):
        ask(f"from recommend('model', people := ['1', '{stray}'])")


def test_a_model_is_loaded_again_when_it_has_changed_or_been_dropped(menu, train, ask, monkeypatch):
    call = "select item from recommend('model', 1, people := ['zed'])"
    train("menu")
    assert ask(call) == [("rice",)]
    train("(select person, replace(item, 'rice', 'ryce') as item from menu)")
    assert ask(call) == [("ryce",)]
    monkeypatch.setattr(cache, "_entries", {})
    assert ask(call) == [("ryce",)]


def test_null_ids_are_skipped_and_a_repeated_like_counts_once(menu, train, ask):
    train("menu", into="clean")
    train("(from menu union all from menu union all values (null, 'pie'), ('ed', null))")
    assert ask("select people, items, likes, rows_used, rows_skipped from model") == [
        (4, 4, 9, 18, 2)
    ]
    assert ask("from recommend('model')") == ask("from recommend('clean')")


def test_a_stranger_gets_popular_items_labelled_so(menu, train, ask):
    train("menu")
    assert ask("from recommend('model', 2, people := ['zed', 'zed', null])") == [
        ("zed", "rice", 1, 1, "popular (no history)"),
        ("zed", "fish", 2, 0.5, "popular (no history)"),
    ]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("items := ['soup', 'pie']", ["ann soup", "bo soup", "cy soup"]),
        ("items := '(select ''fish'' as dish)'", ["cy fish", "di fish"]),
        ("items := 'safe'", ["ann soup", "zed tofu"]),
        ("items := 'safe', repeat := true", ["ann fish", "ann soup", "zed tofu"]),
        ("items := 'safe', people := ['ann', 'di']", ["ann soup"]),
        ("people := '(from safe where person < ''b'')'", ["ann tofu", "ann soup"]),
        ("items := []", []),
        ("people := []", []),
        ("items := '(from safe where false)', people := ['ann']", []),
    ],
)
def test_only_the_listed_people_and_items_come_back(menu, train, ask, arguments, expected):
    train("menu")
    menu.execute("""
        create table safe as from (values
            ('ann', 'soup'), ('ann', 'soup'), ('ann', 'fish'), ('zed', 'tofu'), ('cy', 'pie'),
            ('bo', null), (null, 'soup')
        ) as listed(person, item)
    """)
    found = ask(f"select person, item from recommend('model', {arguments})")
    assert [" ".join(row) for row in found] == expected


def test_evaluation_worked_by_hand(menu, train, ask):
    # Ann gets tofu and soup, and wants soup and the unknown pie. Zed gets rice first, and wants it.
    train("menu", "algorithm := 'item_cf'")
    menu.execute("""
        create table later as
        from (values ('ann', 'soup'), ('ann', 'pie'), ('ann', 'rice'), ('zed', 'rice')) t(person, item)
    """)
    second = 1 / math.log2(3)
    found = dict(ask("select metric, value from evaluate_recommender('model', 'later', 2)"))
    assert found == pytest.approx(
        {"precision": 0.5, "recall": 0.75, "ndcg": (second / (1 + second) + 1) / 2, "coverage": 1}
    )


def test_the_baseline_is_the_popular_model_and_dislikes_are_not_wanted(clubs, train, ask):
    clubs.execute("create table t as select *, if(item < 9, 1, 5) as stars from clubs")
    train("(from t where not is_test)", "'stars', 'item_cf'")
    train("(from t where not is_test)", "'stars', 'popular'", into="plain")
    assert ask(
        "select baseline from evaluate_recommender('model', '(from t where is_test)')"
    ) == ask(
        "select value from evaluate_recommender('plain', '(from t where is_test and stars = 5)')"
    )


def test_a_model_survives_parquet_and_old_storage(clubs, train, ask, tmp_path):
    train("seen")
    clubs.execute(f"""
        copy model to '{tmp_path}/model.parquet';
        attach '{tmp_path}/old.duckdb' (storage_version 'v1.0.0');
        create table old.kept as from model;
    """)
    for copy in (f"{tmp_path}/model.parquet", "old.kept"):
        assert ask(f"from recommend('{copy}')") == ask("from recommend('model')")


def test_an_index_out_of_range_is_refused(menu, train, ask):
    train("menu")
    fields = unpack(ask("select grove_model.data from model")[0][0], 1)
    bounds, columns, values = fields["links"]
    forged = pack(fields | {"links": (bounds, columns + 4, values)})
    menu.execute("update model set grove_model = struct_update(grove_model, data := ?)", [forged])
    with pytest.raises(duckdb.Error, match="damaged"):
        ask("from recommend('model')")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("train_recommender('menu', 'persno', 'item')", "Did you mean 'person'"),
        ("train_recommender('menu', 'item', 'item')", "different columns"),
        ("train_recommender('menu', 'person', 'item', algorithm := 'itemcf')", "mean 'item_cf'"),
        ("train_recommender('menu', 'person', 'item', options := {factor: 2})", "mean 'factors'"),
        ("train_recommender('(from menu where false)', 'person', 'item')", "has no rows"),
        ("train_recommender('(select 1 person, null item)', 'person', 'item')", "has a NULL"),
        ("train_recommender('(select 1 person, 1 as rank)', 'person', 'rank')", "Rename"),
        ("recommend('model', 0)", "`k` must be a whole number"),
        ("recommend('model', repeat := 'no')", "true or false"),
        ("recommend('model', people := 5)", "list of ids"),
        ("recommend('model', items := ['pie'])", "knows none of `items`"),
        (
            "recommend('model', items := '(select person as persno, item from menu)')",
            "no column 'person'",
        ),
        ("recommend('menu')", "must hold a model row"),
        ("recommend('(from model where false)')", "has no rows"),
        ("recommend('(from model union all from model)')", "several rows"),
        ("recommend('tree')", "is a classifier"),
        ("similar_items('tree')", "is a classifier"),
        ("evaluate_recommender('tree', 'menu')", "is a classifier"),
        ("evaluate_recommender('model', 'menu')", "no like to look for"),
        ("predict('model', 'menu')", "is a recommender"),
        ("importance('model')", "is a recommender"),
        ("update_model('model', 'menu')", "is a recommender"),
    ],
)
def test_a_bad_call_is_explained(menu, train, ask, call, message):
    train("menu")
    menu.execute("create table tree as from train_classifier('menu', 'item', 'id3')")
    with pytest.raises(duckdb.Error, match=f"GroveError: .*{message}"):
        ask(f"from {call}")
