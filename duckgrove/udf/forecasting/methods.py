"""Each method by name, and the default blend."""

from dataclasses import replace

from duckgrove.udf.forecasting import regressors
from duckgrove.udf.forecasting.examples import examples
from duckgrove.udf.forecasting.outlook import Forecast, Outlook
from duckgrove.udf.forecasting.process import gaussian_process
from duckgrove.udf.forecasting.request import ForecastOptions
from duckgrove.udf.forecasting.steps import DAILY, YEAR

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
    made, tidied, shift = gaussian_process(outlook, options.coverage)
    if shift:
        made, tidied, _ = gaussian_process(shift.undone(outlook), options.coverage)
    # Months are too few for a regressor to add anything.
    if (
        options.method == "blend"
        and outlook.past >= LEAST_ROWS_TO_LEARN
        and not outlook.step.months
    ):
        made = _blend(replace(outlook, target=tidied), made)
    return shift.applied(made) if shift else made


def _blend(outlook: Outlook, process: Forecast) -> Forecast:
    """Move the process's forecast, with its interval, towards a regressor's."""
    # Until days have come round a second time, trees do no better than a line, and cost more.
    is_young = outlook.step == DAILY and outlook.ticks[outlook.past - 1] < YEAR
    regressor, share = (regressors.ridge, 0.3) if is_young else (regressors.xgboost, 0.35)
    made = examples(outlook, 3_000, 3)
    count = len(made.change)
    second = made.base[count:] + regressor(made.matrix[:count], made.change, made.matrix[count:])
    # Far outside the interval, the regressor has more likely missed a rare effect than found one.
    width = process.upper - process.lower
    shift = share * (second - process.middle).clip(-width, width)
    return Forecast(process.middle + shift, process.lower + shift, process.upper + shift, "blend")
