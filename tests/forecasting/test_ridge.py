import numpy as np
import pytest
from sklearn.linear_model import RidgeCV

from duckgrove.udf.forecasting.regressors import PENALTIES, ridge


@pytest.mark.parametrize("noise", [0.1, 5, 50])
def test_ridge_agrees_with_scikit_learn(noise):
    random = np.random.default_rng(0)
    matrix = random.uniform(size=(200, 12))
    matrix = (matrix - matrix.mean(axis=0)) / matrix.std(axis=0)
    target = 3 + matrix[:, 0] + random.normal(0, noise, 200)
    expected = RidgeCV(PENALTIES).fit(matrix, target).predict(matrix[:9])
    np.testing.assert_allclose(ridge(matrix, target, matrix[:9]), expected)
