"""How much a series depends on its own past."""

import math

import numpy as np
from scipy import signal

# One-sided, about 2% for each of the two checks.
_CRITICAL_Z = 2.0
# From here on, the Fourier transform is faster.
_MANY_LAGS = 50


def autocorrelations(series: np.ndarray, n_lags: int) -> np.ndarray:
    """Autocorrelations at lags 0 to `n_lags`; 0 beyond lag 0 if constant."""
    if np.ptp(series) == 0:
        return np.eye(1, n_lags + 1)[0]
    centred = series - series.mean()
    centred /= np.abs(centred).max()
    padded = np.concatenate([centred, np.zeros(n_lags)])
    correlate = np.correlate if n_lags < _MANY_LAGS else signal.correlate
    products = correlate(padded, centred, mode="valid")
    return products / products[0]


def is_dependent(series: np.ndarray, horizon: int = 1) -> bool:
    """Whether values `horizon` or more steps apart are positively correlated.

    The first such lag shows quick dependence, and the sum over the next √n lags a
    slow drift under noise. Their variances are from Bartlett's (1946) formula.
    """
    n_lags = math.isqrt(len(series))
    correlations = autocorrelations(series, horizon + n_lags - 1)
    allowed = np.concatenate(
        [correlations[horizon - 1 : 0 : -1], correlations[:horizon]]
    )
    for count in (1, n_lags):
        variance = np.sum(np.convolve(allowed, np.ones(count)) ** 2) / len(series)
        if correlations[horizon : horizon + count].sum() > _CRITICAL_Z * np.sqrt(
            variance
        ):
            return True
    return False
