import math
import random
from collections import Counter

import pyarrow as pa
import pytest


def train(db, data, target="y", options="null"):
    db.execute(
        "create or replace table model as from "
        f"train_classifier($${data}$$, '{target}', algorithm := 'id3', options := {options})"
    )


def test_quinlans_weather_tree(weather):
    train(weather, "weather", "play")
    found = weather.sql("select description, prediction, row_count, confidence from rules('model')")
    assert found.filter("row_count > 0").fetchall() == [
        ("outlook is overcast", "P", 4, 1),
        ("outlook is rain; windy is false", "P", 3, 1),
        ("outlook is rain; windy is true", "N", 2, 1),
        ("outlook is sunny; humidity is high", "N", 3, 1),
        ("outlook is sunny; humidity is normal", "P", 2, 1),
    ]
    assert weather.sql("select support, lift from rules('model') limit 1").fetchall() == [
        pytest.approx((4 / 14, 14 / 9))
    ]
    # The paper's figures: the table holds 0.940 bits, and outlook gains 0.246 of them.
    shares = dict(weather.sql("from importance('model')").fetchall())
    assert shares["outlook"] == pytest.approx(0.246 / 0.940, abs=0.002)
    assert shares["temperature"] == 0


def test_nodes_form_the_tree(weather):
    train(weather, "weather", "play")
    nodes = weather.sql(
        "select node_id, parent_id, depth, feature, row_count from tree_nodes('model')"
    )
    assert nodes.fetchall()[:4] == [
        (1, None, 0, "outlook", 14), (2, 1, 1, None, 4), (3, 1, 1, "windy", 5), (4, 3, 2, None, 3),
    ]  # fmt: skip


def naive_id3(rows, names, least, parent=None):
    """The textbook recursion, then the paper's pruning. Returns (class, feature, branches)."""
    counts = Counter(row["y"] for row in rows)
    tied = sorted(label for label in counts if counts[label] == max(counts.values()))
    label = parent if parent in tied else tied[0]

    def parts(name):
        return {v: [row for row in rows if row[name] == v] for v in {row[name] for row in rows}}

    def remainder(name):
        tallies = [(len(p), Counter(row["y"] for row in p)) for p in parts(name).values()]
        return round(sum(n * math.log2(size / n) for size, t in tallies for n in t.values()), 8)

    useful = [name for name in names if len(parts(name)) > 1]
    if len(counts) == 1 or not useful:
        return label, None, {}
    best = min(useful, key=remainder)
    kept = {value: part for value, part in parts(best).items() if len(part) >= least}
    branches = {value: naive_id3(part, names, least, label) for value, part in kept.items()}
    rest = [row for row in rows if row[best] not in kept]
    if kept and len(rest) >= least:
        label = naive_id3(rest, [], least, label)[0]
    return label, best, branches


def naive_predict(tree, row):
    label, name, branches = tree
    return naive_predict(branches[row[name]], row) if row.get(name, 0) in branches else label


@pytest.mark.parametrize("seed", range(25))
def test_it_agrees_with_a_naive_reference(db, seed):
    draw = random.Random(seed)
    values = {name: [*"pqrst"[: draw.randint(2, 5)], None] for name in "abcd"}

    def table(count):
        return [
            {name: draw.choice(v) for name, v in values.items()} | {"y": draw.choice("xxyz")}
            for _ in range(count)
        ]

    known, new, support = table(draw.randint(40, 200)), table(200), draw.choice([0, 0.02, 0.1])
    db.register("known", pa.Table.from_pylist(known))
    db.register("new", pa.Table.from_pylist(known + new))
    train(db, "known", options=f"{{min_support: {support}, pruning: 'after'}}")
    tree = naive_id3(known, "abcd", max(1, math.ceil(support * len(known) - 1e-9)))
    found = db.sql("select prediction from predict('model', 'new')").fetchall()
    assert found == [(naive_predict(tree, row),) for row in known + new]


def test_pruned_and_unseen_values_fall_to_otherwise(db):
    train(
        db,
        "(select v as x, v = 'a' as y from unnest(repeat(['a'], 60) || repeat(['b'], 39) || ['c']) t(v))",
    )
    assert db.sql("select condition, prediction, row_count from rules('model')").fetchall() == [
        ("\"x\" = 'a'", True, 60),
        ("\"x\" = 'b'", False, 39),
        ("(\"x\" not in ('a', 'b') or \"x\" is null)", True, 1),
    ]
    scored = db.sql(
        "select rule_id from predict('model', $$(select unnest(['c', 'new', null]) x)$$)"
    )
    assert scored.fetchall() == [(3,)] * 3


def test_a_feature_of_many_rare_values_does_not_take_the_root(db):
    data = "(select 's' || n // 2 as street, n < 90 as hint, n < 100 as y from range(200) t(n))"
    train(db, data)
    assert db.sql("select feature from tree_nodes('model') limit 1").fetchall() == [("hint",)]


@pytest.mark.parametrize("seed", range(5))
def test_numbers_are_binned_as_discretize_bins_them(db, seed):
    draw = random.Random(seed)
    db.register("t", pa.table({"x": [int(draw.expovariate(0.2)) for _ in range(200)]}))
    train(db, "(select x, bin as y from discretize('t', 'x'))", options="{min_support: 0}")
    misses = db.sql(
        "from predict('model', $$(from discretize('t', 'x'))$$) where prediction <> bin"
    )
    assert misses.fetchall() == []
