"""How well rules classify held-out electricity customers, beside the naive answers.

DUCKGROVE_DATA=/path/to/data python benchmarks/power_classes.py
"""

import tempfile
from pathlib import Path

from measure import public_data

import duckgrove
from duckgrove.pipelines.build import build

EXAMPLE = Path(__file__).resolve().parent.parent / "examples/steg_tunisia/duckgrove.toml"
STEG_REPORTS = (
    "select verdict from results.power_model_status",
    "select * exclude (predicts, is_naive) from results.power_model_comparison",
    "select class, share, precision, recall, verdict from results.power_class_quality",
    "select class, customers, held_out_confidence, rule from results.power_rules",
)
CHURN_OPTIONS = {
    "default": "{rules: true}",
    "a missed leaver costs 5": (
        "{rules: true, min_cases: 25, costs: [{actual: 1, predicted: 0, cost: 5}]}"
    ),
}


def main() -> None:
    data = public_data() / "power"
    steg_tunisia(data / "steg_tunisia")
    powerco_churn(data / "powerco_churn/client_data.csv")


def steg_tunisia(files: Path) -> None:
    """Build the example with client_catg as the class, and without."""
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch)
        (project / "raw").symlink_to(files)
        for label in ("class", "consumption_band"):
            settings = EXAMPLE.read_text("utf-8").replace('label = "auto"', f'label = "{label}"')
            (project / "duckgrove.toml").write_text(settings, "utf-8")
            with duckgrove.connect(build(project).warehouse, read_only=True) as db:
                print(f"\nsteg_tunisia, {label}")
                for report in STEG_REPORTS:
                    print(db.sql(report).df().round(3).to_string(index=False), end="\n\n")


def powerco_churn(file: Path) -> None:
    """Learn rules from three quarters of the clients, drawn by a hash of their id."""
    with duckgrove.connect() as db:
        db.execute(f"""
            create table clients as from read_table('{file}');
            create view training as from clients where md5(id) >= '4';
            create view held_out as from clients where md5(id) < '4';
        """)
        [(rate,)] = db.sql("select avg(churn) from held_out").fetchall()
        for name, options in CHURN_OPTIONS.items():
            db.execute(f"""
                create or replace table model as
                from train_classifier('training', 'churn', algorithm := 'c50', options := {options})
            """)
            [(rules,)] = db.sql("select count(*) from rules('model')").fetchall()
            scores = db.sql("from evaluate('model', 'held_out') where coalesce(label, '1') = '1'")
            print(f"\npowerco_churn, {name}: {rules} rules; {rate:.3f} of held-out clients leave")
            print(scores.df().round(3).to_string(index=False))


if __name__ == "__main__":
    main()
