import pytest


@pytest.fixture
def ask(db):
    return lambda query: db.sql(query).fetchall()


@pytest.fixture
def train(db):
    """Store a model of a table with `person` and `item`."""

    def run(data, extra="", into="model"):
        db.execute(
            f"create or replace table {into} as "
            f"from train_recommender($${data}$$, 'person', 'item' {extra and ', ' + extra})"
        )

    return run


@pytest.fixture
def clubs(db):
    """Generated likes: 120 people in four clubs, each mostly liking its own 15 of 60 items."""
    db.execute("""
        create table clubs as
        select person, item, md5_number(concat_ws(' ', person, item, 'test')) % 5 = 0 as is_test
        from range(120) as people(person), range(60) as items(item)
        where md5_number(concat_ws(' ', person, item)) % 100 < if(person % 4 = item % 4, 60, 3);
        create view seen as select person, item from clubs where not is_test;
        create view later as select person, item from clubs where is_test
    """)
    return db


@pytest.fixture
def menu(db):
    """Four people's likes, few enough to work by hand."""
    db.execute("""
        create table menu as select person, unnest(items) as item from (values
            ('ann', ['rice', 'fish']), ('bo', ['rice', 'fish', 'tofu']),
            ('cy', ['rice', 'tofu']), ('di', ['rice', 'soup'])
        ) as listed(person, items)
    """)
    return db
