"""A tree for each `online_retail` product: one SQL call, beside pandas over scikit-learn."""

from measure import public_data, seconds
from sklearn.tree import DecisionTreeClassifier

import duckgrove

FEATURES = ["country", "month", "weekday", "price"]


def main() -> None:
    db = duckgrove.connect()
    db.execute(
        """
        create table lines as
        select
            StockCode as product, Country as country, monthname(InvoiceDate) as month,
            dayname(InvoiceDate) as weekday, UnitPrice as price,
            case when Quantity < 3 then 'few' when Quantity < 12 then 'some' else 'many' end as size
        from read_parquet(?)
        """,
        [str(public_data() / "customers/online_retail/online_retail.parquet")],
    )

    def in_sql() -> None:
        db.sql(
            "from train_classifier('lines', 'size', algorithm := 'id3', group_by := ['product'])"
        ).to_arrow_table()

    def in_pandas() -> None:
        # Integer codes, made once for all groups, are the peer's cheapest encoding.
        frame = db.table("lines").df()
        for name in ("country", "month", "weekday", "size"):
            frame[name] = frame[name].astype("category").cat.codes
        for _, group in frame.groupby("product"):
            tree = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=0.02)
            tree.fit(group[FEATURES].to_numpy(), group["size"].to_numpy())

    [(rows, products)] = db.sql("select count(*), count(distinct product) from lines").fetchall()
    ours, peer = seconds(in_sql), seconds(in_pandas)
    print(f"{products:,} products, {rows:,} rows")
    print(f"duckgrove {ours:.2f} s; pandas and scikit-learn {peer:.2f} s; {peer / ours:.1f}x")


if __name__ == "__main__":
    main()
