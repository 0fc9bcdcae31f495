"""The survey's cases for the SQL functions: a call, its inputs, and what it stands beside."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import survey_peers as peers


@dataclass
class Call:
    """`peer` is SQL or a function of the connection. With `trained`, it also gets that model."""

    name: str
    sql: str
    inputs: list[str]
    peer_name: str
    peer: str | Callable
    setup: str = ""
    trained: Callable | None = None
    is_own_baseline: bool = False

    @property
    def model_file(self) -> Path:
        """Calls with the same set-up share the peer's model."""
        return Path(f"{zlib.crc32(self.setup.encode())}.pickle")


SMALL, MEDIUM, LARGE = "1,000 rows", "50,000 rows", "1M rows"
ODD = ["1,000 columns", "long text", "2,000 groups", "300 classes"]
# The runner fills in $groups: the column `shop`, where the input has one.
FEATURES = "exclude := ['amount'], group_by := $groups"
SKLEARN, TREE = "scikit-learn", "scikit-learn's tree"


def training(algorithm: str, task: str = "label") -> str:
    if task == "amount":
        return f"train_regressor('examples', 'amount', '{algorithm}', exclude := ['label'], group_by := $groups)"
    return f"train_classifier('examples', 'label', '{algorithm}', {FEATURES})"


def train(algorithm: str, task: str, inputs: list[str], peer_name: str = SKLEARN) -> Call:
    sql = training(algorithm, task)
    peer = partial(peers.train, algorithm=algorithm, task=task)
    return Call(f"{sql.split('(')[0]}, {algorithm}", sql, inputs, peer_name, peer)


def use(name: str, sql: str, inputs: list[str], peer, peer_name=TREE, algorithm="c50") -> Call:
    """A call on a stored model, in a table that is named after its algorithm."""
    setup = f"create table if not exists {algorithm} as from {training(algorithm)}"
    trained = partial(peers.train_alike, algorithm=algorithm)
    return Call(name, sql, inputs, peer_name, peer, setup, trained)


def score(algorithm: str, inputs: list[str], peer_name: str = SKLEARN) -> Call:
    sql = f"predict('{algorithm}', 'examples')"
    return use(f"predict, {algorithm}", sql, inputs, peers.predict, peer_name, algorithm)


def recommending(name: str, sql: str, inputs: list[str], peer) -> Call:
    setup = f"create table if not exists model as from {RECOMMENDER}"
    return Call(name, sql, inputs, ALS, peer, setup, peers.als)


ONE_ROW = "(from examples limit 1)"
SEARCH = "tune_forest('examples', 'amount', exclude := ['label'], options := {max_trees: 60})"
RECOMMENDER, ALS = "train_recommender('earlier', 'person', 'item')", "implicit's ALS"
LIKES = ["5,000 likes", "1M likes"]
SHARES = "{breakfast: 0.25, lunch: 0.35, snack: 0.1, dinner: 0.3}"
OPTIONS = f"options := {{allowed: 'liking', meal_shares: {SHARES}}}"
CHOICE = f"choose_dishes('foods', 'needs', group_by := ['class_id'], {OPTIONS})"
POOL = f"create table if not exists pool as from {CHOICE} join foods using (meal, item)"
WEEKS = f"plan_menu('pool', 'needs', group_by := ['class_id', 'child_id'], {OPTIONS})"
CSV = [f"CSV, {name}" for name in ("one row", LARGE, "1,000 columns", "long text")]

CALLS = [
    train("c50", "label", ["one row", SMALL, LARGE, *ODD], TREE),
    train("id3", "label", [SMALL, LARGE, "2,000 groups"], TREE),
    train("random_forest", "label", [SMALL, MEDIUM, "100 groups"]),
    train("xgboost", "label", [SMALL, MEDIUM], "XGBoost"),
    train("mlp", "label", [SMALL, MEDIUM]),
    train("ftrl", "label", [SMALL, LARGE], "scikit-learn's SGD"),
    train("random_forest", "amount", [SMALL, MEDIUM]),
    train("xgboost", "amount", [SMALL, MEDIUM, "100 groups"], "XGBoost"),
    train("ridge", "amount", [SMALL, LARGE, "2,000 groups"]),
    train("svm", "amount", [SMALL, MEDIUM]),
    use(
        "predict, one row",
        f"predict('c50', '{ONE_ROW}')",
        [SMALL, LARGE],
        partial(peers.predict, data=ONE_ROW),
    ),
    score("c50", [LARGE, *ODD], TREE),
    score("random_forest", [SMALL, MEDIUM]),
    score("xgboost", [SMALL, MEDIUM], "XGBoost"),
    score("ftrl", [LARGE], "scikit-learn's SGD"),
    *(
        use(name, f"{name}('c50', 'examples')", [SMALL, LARGE], getattr(peers, name))
        for name in ("class_probabilities", "evaluate", "confusion")
    ),
    Call(
        "cross_validate",
        f"cross_validate('examples', 'label', {FEATURES})",
        [SMALL, LARGE],
        TREE,
        peers.cross_validate,
    ),
    Call(
        "tune_forest",
        SEARCH,
        [SMALL],
        "scikit-learn, each point",
        peers.fit_each_point,
        f"create table points as from {SEARCH}",
    ),
    use("rules", "rules('c50')", [SMALL, LARGE, "2,000 groups"], peers.tree_text, "export_text"),
    use("model_sql", "model_sql('c50')", [SMALL, LARGE], peers.tree_text, "export_text"),
    use("tree_nodes", "tree_nodes('c50')", [SMALL, LARGE], peers.tree_nodes),
    use("importance", "importance('c50')", [SMALL, "2,000 groups"], peers.importance),
    use(
        "update_model",
        "update_model('ftrl', 'examples')",
        [SMALL, LARGE],
        peers.partial_fit,
        "scikit-learn's SGD",
        "ftrl",
    ),
    Call(
        "discretize",
        "discretize('examples', 'spend', group_by := $groups)",
        ["one row", LARGE, "2,000 groups"],
        "pandas' qcut",
        peers.quantile_bins,
    ),
    Call(
        "forecast",
        "forecast('series', 'day', 'value', group_by := ['shop'])",
        ["30 days", "10 years", "50 series of 2 years", "2,000 series of 60 days"],
        "AutoETS",
        peers.auto_ets,
    ),
    Call(
        "backtest",
        "backtest('series', 'day', 'value', origins := 4, group_by := ['shop'])",
        ["10 years", "50 series of 2 years"],
        "AutoETS",
        partial(peers.auto_ets, origins=4),
    ),
    Call("train_recommender", RECOMMENDER, [*LIKES, "100,000 items"], f"{ALS}, untuned", peers.als),
    recommending("recommend", "recommend('model')", [*LIKES, "100,000 items"], peers.als_lists),
    recommending(
        "recommend, one person",
        "recommend('model', people := [0])",
        ["1M likes"],
        partial(peers.als_lists, people=1),
    ),
    recommending("similar_items", "similar_items('model')", LIKES, peers.als_neighbours),
    recommending(
        "evaluate_recommender", "evaluate_recommender('model', 'later')", LIKES, peers.als_scores
    ),
    Call(
        "match_portions",
        "match_portions('foods', 'targets', group_by := ['meal_id'])",
        ["one meal", "50 meals"],
        "HiGHS, one plan",
        peers.highs_meals,
    ),
    Call(
        "portion_convergence",
        "portion_convergence('foods', 'targets', group_by := ['meal_id'])",
        ["one meal", "50 meals", "1,000 dishes"],
        "SciPy's evolution",
        peers.scipy_evolution,
    ),
    Call(
        "choose_dishes",
        CHOICE,
        ["one child", "600 children"],
        "Our plan_menu",
        f"from {WEEKS}",
        POOL,
        is_own_baseline=True,
    ),
    Call("plan_menu", WEEKS, ["one child", "30 children"], "HiGHS", peers.highs_weeks, POOL),
    Call("read_table", "read_table('rows.csv')", CSV, "read_csv", "from read_csv('rows.csv')"),
    Call(
        "read_table",
        "read_table('rows.parquet')",
        ["Parquet, 1M rows"],
        "read_parquet",
        "from 'rows.parquet'",
    ),
    Call(
        "rejected_rows",
        "rejected_rows('rows.csv')",
        CSV[:2],
        "read_csv",
        "from read_csv('rows.csv', store_rejects := true)",
    ),
    Call(
        "grove_functions",
        "grove_functions()",
        ["one row"],
        "duckdb_functions",
        "from duckdb_functions()",
    ),
]
