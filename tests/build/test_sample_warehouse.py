PUBLISHED = "schema_name in ('marts', 'results')"


def test_every_mart_and_result_is_described(sample):
    tables = sample.sql(f"select table_name, comment from duckdb_tables() where {PUBLISHED}")
    comments = dict(tables.fetchall())
    assert "daily_revenue" in comments
    assert [name for name, text in comments.items() if text.startswith("Built by")] == []
    bare = sample.sql(
        f"select table_name, column_name from duckdb_columns() where {PUBLISHED} "
        "and coalesce(comment, '') = ''"
    )
    assert bare.fetchall() == []
