"""What counts as a like."""

import duckdb
import pytest


@pytest.fixture
def liked(db, train, ask):
    """Rate items for one person, as (item, rating, day), and return those that count as likes."""

    def run(ratings, options="null"):
        db.execute(f"""
            create or replace table t as
            select 'ann' as person, item, stars, date '2026-01-01' + day as day
            from (values {", ".join(map(str, ratings))}) as listed(item, stars, day)
        """)
        train("t", f"'stars', options := {options}")
        found = ask(
            "select item from recommend('model', repeat := true) where reason = 'liked before'"
        )
        return [item for (item,) in found]

    return run


@pytest.mark.parametrize(
    ("ratings", "likes"),
    [
        ([1, 2, 3, 4, 5], [5, 4]),
        ([4, 5], [5, 4]),
        ([-2, -1, 0, 1, 2], [2, 1]),
        ([0, 25, 50, 75, 100], [100, 75]),
        ([101, 102, 103, 104, 105], [105, 104]),
        ([0.1, 0.6, 0.9], [0.9, 0.6]),
        ([False, True], [True]),
        ([5], [5]),
        ([1], [1]),
    ],
)
def test_a_like_is_above_the_middle_of_any_scale(liked, ratings, likes):
    assert liked([(str(rating), rating, 0) for rating in ratings]) == list(map(str, likes))


def test_a_given_scale_decides(liked):
    assert liked([("a", 4, 0), ("b", 6, 0)], "{scale: [1, 10]}") == ["b"]


def test_recent_ratings_count_for_more(liked):
    ratings = [("was", 5, 0), ("was", 5, 1), ("was", 1, 90), ("is", 1, 0), ("is", 5, 90)]
    assert liked(ratings) == ["was"]
    assert liked(ratings, "{time: 'day'}") == ["is"]
    assert liked(ratings, "{time: 'day', half_life: 365}") == ["was", "is"]


@pytest.mark.parametrize(
    ("ratings", "options", "message"),
    [
        ([0, 0], "null", "Nobody likes anything"),
        ([-1, -1], "null", "Nobody likes anything"),
        ([1, 1], "{scale: [1, 5]}", "Nobody likes anything"),
        ([1, 6], "{scale: [1, 5]}", "outside the scale"),
        ([1, 2, 3, 4, 5] * 5 + [99], "null", "stray values"),
        (["good"], "null", "must hold numbers"),
        ([1, 5], "{scale: [5, 1]}", "worst rating and then the best"),
        ([1, 5], "{half_life: 3}", "needs option 'time'"),
        ([1, 5], "{time: 'dya'}", "Did you mean 'day'"),
    ],
)
def test_ratings_that_cannot_be_read_are_refused(liked, ratings, options, message):
    with pytest.raises(duckdb.Error, match=message):
        liked([(str(place), rating, 0) for place, rating in enumerate(ratings)], options)


@pytest.mark.parametrize("algorithm", ["blend", "item_cf", "lfm", "popular"])
def test_a_dislike_recommends_nothing_and_never_comes_back(clubs, train, ask, algorithm):
    clubs.execute("""
        create table t as select *, 5 as stars from seen
        union all select person, 99, 1 from range(0, 120, 2) as people(person)
        union all select 500, item, 2 from range(0, 60, 4) as items(item)
    """)
    train("t", f"'stars', '{algorithm}'")
    clubs.execute("create table lists as from recommend('model', 100, repeat := true)")
    assert ask("from lists semi join (from t where stars < 3) using (person, item)") == []
    assert ask("select distinct rank, reason from lists where item = 99 and person < 500") == [
        (61, "nobody has liked it yet")
    ]
    assert ask("select distinct reason from lists where person = 500 and item < 99") == [
        ("popular (no likes yet)",)
    ]
    assert ask("from similar_items('model', 100) where 99 in (item, similar_item)") == []
