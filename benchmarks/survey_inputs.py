"""The survey's generated inputs. Each is SQL that fills a database, or writes a file beside it."""

SIZES = {"one row": 1, "1,000 rows": 1_000, "50,000 rows": 50_000, "1M rows": 1_000_000}


def examples(rows: int, further: str = "", label: str = "") -> str:
    """Eight features, with a noisy `amount` and a class `label` that depend on five of them."""
    label = label or "['low', 'middle', 'high'][1 + (amount > 45)::int + (amount > 70)::int]"
    return f"""
        create table examples as
        select 18 + draw(n, 1, 60) as age, round(1000 * unit(n, 2) ** 2, 2) as spend,
            unit(n, 3) as share, draw(n, 4, 12) as visits, unit(n, 5) as noise,
            'region ' || draw(n, 6, 9) as region, 'channel ' || draw(n, 7, 3) as channel,
            'brand ' || draw(n, 8, 40) as brand, {further}
            age / 2 + sqrt(spend) + 20 * share * (visits > 5)::int + 2 * draw(n, 6, 9)
                + 15 * unit(n, 9) as amount,
            {label} as label
        from numbers({rows})
    """


def series(count: int, days: int) -> str:
    return f"""
        create table series as
        select n // {days} as shop, date '2026-12-31' - (n % {days})::int as day,
            round((50 + draw(shop, 1, 200)) * (1 + 0.3 * (isodow(day) > 5)::int)
                * (1 + 0.2 * sin(dayofyear(day) / 58 + shop)) * (0.8 + 0.4 * unit(n, 2))) as value
        from numbers({count * days})
    """


def likes(people: int, items: int, each: int) -> str:
    """Each person favours the items that follow one of fifty places in the catalogue."""
    return f"""
        create table likes as
        select distinct n // {each} as person,
            (draw(person, 1, 50) * {items // 50} + floor({items} * unit(n, 2) ** 4)::int) % {items} as item
        from numbers({people * each});
        create table earlier as from likes where draw(person * {items} + item, 3, 5) > 0;
        create table later as from likes anti join earlier using (person, item)
    """


def meals(count: int, dishes: int) -> str:
    return f"""
        create table foods as
        select n // {dishes} as meal_id, n % {dishes} as item, 30 as min_grams, 200 as max_grams,
            {", ".join(f"100 * unit(n, {salt}) ** 2 as nutrient_{salt}" for salt in range(8))}
        from numbers({count * dishes});
        create table targets as select 'nutrient_' || n as nutrient, 120 as target, 1 as weight
        from numbers(8)
    """


def weeks(children: int) -> str:
    """Classes of thirty children, and forty dishes for each meal."""
    return f"""
        create table foods as
        select n as item, ['breakfast', 'lunch', 'snack', 'dinner'][n % 4 + 1] as meal,
            'course ' || draw(n, 1, 5) as course, 30 as min_grams, 200 as max_grams,
            60 + 160 * unit(n, 2) as energy, 12 * unit(n, 3) as protein,
            300 * unit(n, 4) ** 2 as calcium, 3 * unit(n, 5) as iron
        from numbers(160);
        create table needs as
        select n // 30 as class_id, n as child_id, nutrient, target * (0.9 + unit(n, 6) / 5) as target,
            at_least, at_most, null::double as average_at_most
        from numbers({children}), (values
            ('energy', 1400, null, null), ('protein', null, 30, null),
            ('calcium', null, 800, 2000), ('iron', null, 10, 30)
        ) as listed(nutrient, target, at_least, at_most);
        create table liking as
        select n as child_id, item, 0.2 + unit(item, 7) / 2 + 0.3 * unit(n * 160 + item, 8) as liking
        from numbers({children}), foods
    """


def saved(table: str, name: str) -> str:
    return f"{table}; copy examples to '{name}'"


WIDE = "".join(f"round(unit(n, {salt}), 3) as x{salt}, " for salt in range(10, 1002))
TEXT = "repeat(md5(draw(n, 10, 2000)::text) || ' 备注, ', 50) as remark,"
TABLES = {name: examples(rows) for name, rows in SIZES.items()} | {
    "1,000 columns": examples(5_000, WIDE),
    "long text": examples(50_000, TEXT),
    "2,000 groups": examples(100_000, "n % 2000 as shop,"),
    "100 groups": examples(5_000, "n % 100 as shop,"),
    # A bell curve, whose tails are classes of a row or two.
    "300 classes": examples(50_000, label="'class ' || round(amount * 3.1)::int"),
}
INPUTS = {
    **TABLES,
    **{f"CSV, {name}": saved(table, "rows.csv") for name, table in TABLES.items()},
    "Parquet, 1M rows": saved(TABLES["1M rows"], "rows.parquet"),
    "30 days": series(1, 30),
    "10 years": series(1, 3_652),
    "2,000 series of 60 days": series(2_000, 60),
    "50 series of 2 years": series(50, 730),
    "5,000 likes": likes(300, 200, 20),
    "1M likes": likes(30_000, 5_000, 40),
    "100,000 items": likes(20_000, 100_000, 25),
    "one meal": meals(1, 20),
    "50 meals": meals(50, 20),
    "1,000 dishes": meals(1, 1_000),
    "one child": weeks(1),
    "30 children": weeks(30),
    "600 children": weeks(600),
}
