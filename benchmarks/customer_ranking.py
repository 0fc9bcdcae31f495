"""How well the customers application ranks and supplies next period's buyers, out of time.

    DUCKGROVE_DATA=/path/to/data python benchmarks/customer_ranking.py [online_retail ...]

Each history is built twice: whole, for what happened in its last three months, and as of the day
before those months, for what would have been predicted. The second build sees no later order.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
from measure import public_data
from sklearn.metrics import roc_auc_score

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
HISTORIES = ("online_retail", "complete_journey")


def main() -> None:
    data = public_data() / "customers"
    for name in sys.argv[1:] or HISTORIES:
        with tempfile.TemporaryDirectory() as scratch, duckdb.connect() as db:
            whole = build(data / name, Path(scratch, "whole"), "")
            db.execute(f"attach '{whole}' as whole (read_only)")
            [(as_of,)] = db.sql(
                "select ends_on from whole.marts.customer_periods where period = 1"
            ).fetchall()
            earlier = build(data / name, Path(scratch, "earlier"), f"as_of = {as_of}\n")
            db.execute(f"attach '{earlier}' as earlier (read_only)")
            print(f"\n{name}, as of {as_of}")
            report(db)


def build(files: Path, project: Path, settings: str) -> Path:
    """Build an example over links to its files, with `settings` added to `[customers]`."""
    (project / "raw").mkdir(parents=True)
    for file in files.iterdir():
        (project / "raw" / file.name).symlink_to(file)
    config = (EXAMPLES / files.name / "duckgrove.toml").read_text(encoding="utf-8")
    if "[customers]\n" not in config:
        config += "\n[customers]\n"
    config = config.replace("[customers]\n", f"[customers]\n{settings}")
    (project / "duckgrove.toml").write_text(config, encoding="utf-8")
    command = [sys.executable, "-m", "duckgrove", "build", "--project", str(project)]
    done = subprocess.run(command, check=False, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return project / "warehouse.duckdb"


def report(db: duckdb.DuckDBPyConnection) -> None:
    db.execute("""
        create table outcomes as
        select classes.*, coalesce(later.amount, 0) as next_amount
        from earlier.results.customer_classes as classes
        left join whole.marts.customer_products as later using (product_id, customer_id)
    """)
    scores = db.sql("""
        select next_amount > 0 as bought, rebuy_probability, amount::double as amount from outcomes
    """).df()
    print(f"{len(scores):,} buyers of a product, of whom {scores.bought.mean():.1%} bought again")
    for column in ("rebuy_probability", "amount"):
        print(f"AUC by {column}: {roc_auc_score(scores.bought, scores[column]):.3f}")

    for title, query in {
        "What each tier went on to spend": """
            select importance_tier, count(*) as buyers,
                round(avg(expected_amount), 2) as expected, round(avg(next_amount), 2) as spent,
                round(avg(next_amount) / min(avg(next_amount)) over (), 1) as times_lowest
            from outcomes group by importance_tier order by spent desc
        """,
        "Products by model": """
            select model, count(distinct product_id) as products from outcomes
            group by model order by model
        """,
        "Demand: absolute error over actual, in money": """
            select
                round(sum(abs(coalesce(expected_amount, 0) - actual)) / sum(actual), 3) as forecast,
                round(sum(abs(greatest(previous, 0) - actual)) / sum(actual), 3) as last_period
            from (
                select product_id, greatest(sum(amount) filter (period = 0), 0) as actual,
                    sum(amount) filter (period = 1) as previous
                from whole.marts.product_sales group by product_id
            )
            left join earlier.results.product_demand using (product_id)
        """,
        "Allocation over the last three months": """
            select method, round(fill_rate, 4) as fill_rate from whole.results.allocation_backtest
        """,
        "Allocation over the three before": """
            select method, round(fill_rate, 4) as fill_rate from earlier.results.allocation_backtest
        """,
    }.items():
        print(f"\n{title}\n{db.sql(query).df().to_string(index=False)}")


if __name__ == "__main__":
    main()
