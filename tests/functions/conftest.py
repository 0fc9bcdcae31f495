import pytest

from duckgrove.udf.quoting import literal

# Quinlan, "Induction of Decision Trees" (1986), table 1.
WEATHER = """
    sunny hot high false N; sunny hot high true N; overcast hot high false P;
    rain mild high false P; rain cool normal false P; rain cool normal true N;
    overcast cool normal true P; sunny mild high false N; sunny cool normal false P;
    rain mild normal false P; sunny mild normal true P; overcast mild high true P;
    overcast hot normal false P; rain mild high true N
"""


@pytest.fixture
def weather(db):
    db.execute(
        "create table weather (outlook text, temperature text, humidity text, windy bool, play text)"
    )
    db.executemany(
        "insert into weather values (?, ?, ?, ?, ?)", [day.split() for day in WEATHER.split(";")]
    )
    return db


@pytest.fixture
def shoppers(db):
    """600 generated rows whose class follows region and spend, with noise and NULLs."""
    db.execute("""
        create table shoppers as
        with drawn as (
            select
                ['市内', '市郊', '农村'][(md5_number(n || 'b') % 3)::int + 1] as region,
                (md5_number(n || 'c') % 1000)::double / 10 as spend,
                date '2026-01-01' + (md5_number(n || 'd') % 300)::int as joined_on,
                'shop ' || n % 2 as shop,
                md5_number(n || 'e') % 20 as luck
            from range(600) as numbers(n)
        )
        select
            if(luck = 1, null, region) as region, if(luck = 2, null, spend) as spend,
            joined_on, shop,
            case when luck = 3 or region = '农村' then '小' when spend > 60 then '高' else '中等' end as y
        from drawn
    """)
    return db


@pytest.fixture
def disagreements(db):
    """Count the rows on which `model_sql` and `predict` differ."""

    def count(model, data):
        [(sql,)] = db.sql(f"select sql from model_sql({literal(model)})").fetchall()
        scored = f"predict({literal(model)}, {literal(data)})"
        return len(db.sql(f"from {scored} where prediction is distinct from ({sql})").fetchall())

    return count
