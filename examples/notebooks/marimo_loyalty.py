import marimo

app = marimo.App()


@app.cell
def _():
    import marimo as mo
    import polars as pl

    import duckgrove

    db = duckgrove.connect()
    return db, mo, pl


@app.cell
def _(pl):
    # Generated customers: those who spend over 40 come back.
    customers = pl.DataFrame({"spend": range(100)}).with_columns(came_back=pl.col("spend") > 40)
    return (customers,)


@app.cell
def _(customers, db, mo):
    # marimo reruns a cell when a name in its SQL changes, so the frame is named outside quotes.
    loyalty_rules = mo.sql(
        """
        with known as (from customers),
        model as (from train_classifier('known', target := 'came_back'))
        select condition, prediction, row_count from rules('model')
        """,
        engine=db,
    )
    return (loyalty_rules,)


if __name__ == "__main__":
    app.run()
