"""The process's shortcuts, against the textbook formulas on whole matrices."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from duckgrove.udf.forecasting.calendars import load_calendar
from duckgrove.udf.forecasting.known import Known, with_normals
from duckgrove.udf.forecasting.outlook import Series, look_out
from duckgrove.udf.forecasting.process import Process
from duckgrove.udf.forecasting.steps import DAILY

PAST = 60


@pytest.fixture
def process(shop):
    frame = shop(70).drop(index=[5, 20, 21, 65])
    days = frame.day.to_numpy("datetime64[D]").astype(np.int64)
    series = Series(days, frame.value.to_numpy(), frame[["warmth"]].to_numpy())
    calendar = load_calendar("DE", int(days[0]), int(days[-1]))
    outlook = look_out(series, PAST, DAILY, [Known("warmth", False)], calendar)
    target = (outlook.target - outlook.target.mean()) / outlook.target.std()
    return Process(outlook, slice(0, None), target)


def parts(process):
    """Return the whole matrix that each variance multiplies, with no day taken for an outlier."""
    lags = np.abs(process.ticks[:, None] - process.ticks)
    by_lag = [term[lags, (lags % 7 == 0).astype(int)] for term in process.terms]
    groups = range(len(process.prior) - len(by_lag) - 1)
    columns = [process.columns[:, process.group == group] for group in groups]
    return np.array([*by_lag, *(c @ c.T for c in columns), np.eye(len(lags))])


def conditional(covariance, target, seen, asked):
    gain = np.linalg.solve(covariance[:seen, :seen], covariance[:seen, asked])
    variance = covariance[asked, asked] - covariance[asked, :seen] @ gain
    return gain @ target[:seen], np.sqrt(variance)


def test_forecasts_and_past_errors_are_those_of_refitting_at_each_origin(process):
    covariance, target = np.tensordot(process.variances, parts(process), 1), process.target
    middle, deviation, misses, variances = process.predict()
    expected = [conditional(covariance, target, PAST, row) for row in range(PAST, len(covariance))]
    np.testing.assert_allclose(np.column_stack([middle, deviation]), expected)
    refitted = []
    for row in range(1, PAST):
        for seen in range(1, row + 1):
            mean, spread = conditional(covariance, target, seen, row)
            refitted.append((target[row] - mean) / spread)
    made = np.tril_indices(PAST - 1)
    errors = misses[made] / np.sqrt(variances[made])
    np.testing.assert_allclose(errors, refitted, atol=1e-9)


def test_a_pass_moves_each_variance_up_the_likelihood(process):
    matrices = parts(process)[:, :PAST, :PAST]

    def likelihood(variances):
        return multivariate_normal(cov=np.tensordot(variances, matrices, 1)).logpdf(process.target)

    start = process.variances
    slopes = np.array([likelihood(start + 1e-4 * step) for step in np.diag(start)])
    slopes -= likelihood(start)
    process.refit()
    is_used = matrices.any(axis=(1, 2))
    assert is_used.sum() > 15
    assert (np.sign(process.variances - start) == np.sign(slopes))[is_used].all()
    assert likelihood(process.variances) > likelihood(start)


def test_a_normal_comes_from_that_time_of_year():
    days = np.arange(900)
    warmth = 10 - 10 * np.cos(2 * np.pi * days / 365.25)
    filled = with_normals(np.where(days < 730, warmth, np.nan), days, 730)
    np.testing.assert_allclose(filled, warmth, atol=0.3)
