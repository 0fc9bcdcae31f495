"""Each method by name, and the default blend."""

from duckgrove.udf.forecasting import regressors
from duckgrove.udf.forecasting.examples import examples
from duckgrove.udf.forecasting.outlook import Forecast, Outlook
from duckgrove.udf.forecasting.process import gaussian_process
from duckgrove.udf.forecasting.request import ForecastOptions

LEAST_ROWS = 2
LEAST_ROWS_TO_LEARN = 28
_REGRESSORS = {"ridge": regressors.ridge, "svm": regressors.svm, "xgboost": regressors.xgboost}


def forecast(
    outlook: Outlook, options: ForecastOptions, forest: regressors.Regressor | None
) -> Forecast:
    """Forecast by the chosen method or, if the history is too short for it, by the process."""
    if options.method == "same_weekday":
        return regressors.same_weekday(outlook, options.coverage)
    regressor = forest or _REGRESSORS.get(options.method)
    if regressor and outlook.past >= LEAST_ROWS_TO_LEARN:
        return regressors.regress(outlook, regressor, options.method, options.coverage)
    process = gaussian_process(outlook, options.coverage)
    if options.method != "blend" or outlook.past < LEAST_ROWS_TO_LEARN:
        return process
    made = examples(outlook, 3_000, 3)
    count = len(made.change)
    boosted = made.base[count:] + regressors.xgboost(
        made.matrix[:count], made.change, made.matrix[count:]
    )
    shift = (boosted - process.middle) / 4
    return Forecast(process.middle + shift, process.lower + shift, process.upper + shift, "blend")
