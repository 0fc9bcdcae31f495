"""What an analyst would write in a notebook: fetch to pandas, encode, and call a library.

Each function imports its own library, since a cold run counts the imports. A frame that it returns
is written back to DuckDB; anything else is a model, and is pickled.
"""

TARGETS = {"label", "amount", "shop"}


def estimator(algorithm: str, task: str, jobs: int, **settings):
    """Return the library's nearest model, at the size of our default."""
    kind = "Classifier" if task == "label" else "Regressor"
    if algorithm == "xgboost":
        import xgboost

        return getattr(xgboost, f"XGB{kind}")(learning_rate=0.1, subsample=0.8, **settings)
    if algorithm == "random_forest":
        from sklearn import ensemble

        width = "sqrt" if task == "label" else 2 / 3
        forest = getattr(ensemble, f"RandomForest{kind}")
        return forest(max_features=width, max_leaf_nodes=10_000, n_jobs=jobs)
    if algorithm == "mlp":
        from sklearn.neural_network import MLPClassifier

        return MLPClassifier(64, early_stopping=True)
    if algorithm == "svm":
        from sklearn.svm import SVR

        return SVR(C=3)
    if algorithm in ("ridge", "ftrl"):
        from sklearn import linear_model

        if algorithm == "ridge":
            return linear_model.Ridge()
        return linear_model.SGDClassifier("log_loss", max_iter=1, tol=None)
    from sklearn.tree import DecisionTreeClassifier

    leaf = 0.02 if algorithm == "id3" else 2
    return DecisionTreeClassifier(criterion="entropy", min_samples_leaf=leaf, **settings)


class Notebook:
    """A library's model for each group, with the encoding of its table."""

    def __init__(self, frame, algorithm: str, task: str) -> None:
        self.algorithm, self.task = algorithm, task
        self.features = [name for name in frame if name not in TARGETS]
        texts = frame[self.features].select_dtypes(exclude="number")
        self.categories = {name: texts[name].unique() for name in texts}
        self.is_linear = algorithm in ("ridge", "svm", "mlp", "ftrl")
        if self.is_linear:
            numbers = frame[self.features].select_dtypes("number")
            self.means, self.spreads = numbers.mean(), numbers.std().fillna(1)
        self.labels = frame["label"].unique()

    def x(self, frame):
        import pandas as pd

        coded = {name: pd.Categorical(frame[name], seen) for name, seen in self.categories.items()}
        if not self.is_linear:
            codes = {name: column.codes for name, column in coded.items()}
            return frame[self.features].assign(**codes).to_numpy("float32")
        scaled = (frame[self.means.index] - self.means) / self.spreads
        return pd.get_dummies(scaled.assign(**coded)).to_numpy("float64")

    def y(self, frame):
        import pandas as pd

        if self.task == "label":
            return pd.Categorical(frame["label"], self.labels).codes
        return ((frame["amount"] - frame["amount"].mean()) / 20).to_numpy()

    def answers(self, frame):
        """Return each class's probability, or the amounts."""
        import numpy as np

        x = self.x(frame)
        if self.task == "amount":
            return self.models[0].predict(x)
        found = np.zeros((len(x), len(self.labels)))
        for key, rows in groups(frame).items():
            model = self.models[key]
            found[np.ix_(rows, model.classes_)] = model.predict_proba(x[rows])
        return found


def groups(frame) -> dict:
    import numpy as np

    return frame.groupby("shop").indices if "shop" in frame else {0: np.arange(len(frame))}


def train(db, algorithm: str, task: str = "label", **settings) -> Notebook:
    frame = db.table("examples").df()
    notebook = Notebook(frame, algorithm, task)
    x, y, parts = notebook.x(frame), notebook.y(frame), groups(frame)
    if algorithm == "svm":
        parts = {key: rows[:10_000] for key, rows in parts.items()}
    if algorithm == "xgboost":
        settings["n_estimators"] = min(max(len(x) // len(parts) // 10, 60), 300)
    jobs = -1 if len(parts) == 1 else 1
    notebook.models = {
        key: estimator(algorithm, task, jobs, **settings).fit(x[rows], y[rows])
        for key, rows in parts.items()
    }
    return notebook


def train_alike(db, algorithm: str) -> Notebook:
    """Train a model to score with. A single tree gets as many leaves as ours."""
    if algorithm != "c50":
        return train(db, algorithm)
    [(leaves, count)] = db.sql(
        "select count(*), (select count(*) from c50) from rules('c50')"
    ).fetchall()
    return train(db, algorithm, max_leaf_nodes=max(2, leaves // count))


def predict(db, notebook, data: str = "examples"):
    frame = db.sql(f"from {data}").df()
    found = notebook.answers(frame)
    return frame.assign(prediction=notebook.labels.take(found.argmax(1)), probability=found.max(1))


def class_probabilities(db, notebook):
    import pandas as pd

    frame = db.table("examples").df()
    found = notebook.answers(frame)
    return pd.concat(
        frame.assign(label=label, probability=found[:, place])
        for place, label in enumerate(notebook.labels)
    )


def evaluate(db, notebook):
    import pandas as pd
    from sklearn import metrics

    frame = db.table("examples").df()
    y, found = notebook.y(frame), notebook.answers(frame)
    said = found.argmax(1)
    scores = [metrics.accuracy_score(y, said), metrics.f1_score(y, said, average="macro")]
    return pd.DataFrame({"value": [*scores, metrics.log_loss(y, found)]})


def confusion(db, notebook):
    import pandas as pd
    from sklearn.metrics import confusion_matrix

    frame = db.table("examples").df()
    return pd.DataFrame(confusion_matrix(notebook.y(frame), notebook.answers(frame).argmax(1)))


def cross_validate(db):
    import pandas as pd
    from joblib import parallel_config
    from sklearn import model_selection

    frame = db.table("examples").df()
    notebook, tree = Notebook(frame, "c50", "label"), estimator("c50", "label", 1)
    x, y, scores = notebook.x(frame), notebook.y(frame), ["accuracy", "f1_macro", "neg_log_loss"]
    with parallel_config("threading"):
        return pd.DataFrame(model_selection.cross_validate(tree, x, y, scoring=scores, n_jobs=-1))


def fit_each_point(db):
    import pandas as pd

    frame = db.table("examples").df()
    notebook = Notebook(frame, "random_forest", "amount")
    x = pd.get_dummies(frame[notebook.features]).to_numpy("float32")
    y, cut, points = notebook.y(frame), len(x) // 5, db.table("points").df()
    forest = estimator("random_forest", "amount", -1)
    scores = [
        forest.set_params(n_estimators=trees, max_features=width)
        .fit(x[: 3 * cut], y[: 3 * cut])
        .score(x[3 * cut : 4 * cut], y[3 * cut : 4 * cut])
        for trees, width in zip(points.n_estimators, points.max_features, strict=True)
    ]
    return points.assign(score=scores)


def tree_text(db, notebook):
    import pandas as pd
    from sklearn.tree import export_text

    names = notebook.features
    trees = notebook.models.values()
    return pd.DataFrame([export_text(tree, feature_names=names, max_depth=200) for tree in trees])


def tree_nodes(db, notebook):
    import pandas as pd

    trees = notebook.models.values()
    return pd.concat(pd.DataFrame(tree.tree_.__getstate__()["nodes"]) for tree in trees)


def importance(db, notebook):
    import pandas as pd

    return pd.DataFrame([model.feature_importances_ for model in notebook.models.values()])


def partial_fit(db, notebook):
    frame = db.table("examples").df()
    notebook.models[0].partial_fit(notebook.x(frame), notebook.y(frame))
    return notebook


def quantile_bins(db):
    import pandas as pd

    frame = db.table("examples").df()
    spend = frame.groupby("shop").spend if "shop" in frame else frame.spend
    return frame.assign(
        bin=spend.transform(lambda part: pd.qcut(part, 5, False, duplicates="drop"))
    )


def auto_ets(db, origins: int = 0):
    from statsforecast import StatsForecast
    from statsforecast.models import AutoETS

    frame = db.sql("select shop as unique_id, day as ds, value as y from series").df()
    models = StatsForecast([AutoETS(7)], "D", -1 if frame.unique_id.nunique() > 1 else 1)
    if origins:
        return models.cross_validation(14, frame, origins, 14, level=[80])
    return models.forecast(14, frame, level=[80])


def as_matrix(db, table: str):
    from scipy import sparse

    [shape] = db.sql("select max(person) + 1, max(item) + 1 from likes").fetchall()
    person, item, ones = db.sql(f"select *, 1::float from {table}").fetchnumpy().values()
    return sparse.csr_matrix((ones, (person, item)), shape)


def als(db):
    from implicit.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    liked = as_matrix(db, "earlier")
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(64, 30, 5, random_state=0)
        model.fit(liked, show_progress=False)
    return model, liked


def as_lists(owners, found):
    import pandas as pd

    items, scores = found
    owner = owners.repeat(items.shape[1])
    return pd.DataFrame({"owner": owner, "item": items.ravel(), "score": scores.ravel()})


def als_lists(db, trained, people: int | None = None):
    import numpy as np

    model, liked = trained
    chosen = np.arange(people or liked.shape[0])
    return as_lists(chosen, model.recommend(chosen, liked[chosen], N=10))


def als_neighbours(db, trained):
    import numpy as np

    model, liked = trained
    items = np.unique(liked.indices)
    return as_lists(items, model.similar_items(items, N=11))


def als_scores(db, trained):
    import pandas as pd
    from implicit.evaluation import ranking_metrics_at_k

    return pd.DataFrame([ranking_metrics_at_k(*trained, as_matrix(db, "later"), 10, False)])


def highs_meals(db):
    import pandas as pd
    from menus import best_meal

    targets, meals = db.table("targets").df(), db.table("foods").df().groupby("meal_id")
    return pd.DataFrame([best_meal(foods, targets) for _, foods in meals])


def highs_weeks(db):
    import pandas as pd
    from menus import best_week

    offers = db.sql("from pool join liking using (item) where class_id = child_id // 30").df()
    needs = db.table("needs").df().groupby("child_id")
    weeks = [best_week(offers[offers.child_id == child], own) for child, own in needs]
    return pd.DataFrame(weeks)


def scipy_evolution(db):
    """One run with the paper's settings: three dishes and their grams."""
    import pandas as pd
    from scipy.optimize import differential_evolution

    targets, errors = db.table("targets").df(), []
    for _, foods in db.table("foods").df().groupby("meal_id"):
        supply = foods[targets.nutrient].to_numpy() / 100 / targets.target.to_numpy()

        def error(genes, supply=supply):
            return abs(genes[3:] @ supply[genes[:3].astype(int)] - 1).sum()

        bounds = [(0, len(foods) - 1e-9)] * 3 + [(30, 200)] * 3
        found = differential_evolution(error, bounds, maxiter=80, popsize=4, tol=0, polish=False)
        errors.append(found.fun)
    return pd.DataFrame(errors)
