"""The results of a decomposer and of a curve."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._utils._result import Result, format_metric, format_number
from ..plot import BiasVarianceCurveDisplay, BiasVarianceDisplay
from ..stats import DecompositionResult
from ..stats._decomposition._result import (
    MAIN_TERMS,
    describe_method,
    describe_missing_noise,
)


def _shown_terms(has_noise: bool) -> list[str]:
    return [name for name in MAIN_TERMS if has_noise or name != "noise"]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class BiasVarianceResult(DecompositionResult):
    """The bias and variance of a learning algorithm at one training size.

    It has the attributes of :class:`~sklearn_evalkit.stats.DecompositionResult`, such
    as `loss`, `noise`, `bias`, `variance`, `standard_errors` and `row_terms`, and two
    more.

    Attributes
    ----------
    train_size : int
        The mean number of rows in a training set. The terms hold for this size, and
        not for a model fitted on all the data.
    overlap : float
        The fraction of rows common to two training sets that the variance compares; 0
        for disjoint pairs. Without replacement, about this fraction of the variance of
        a smooth model is missed.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn_evalkit import BiasVarianceDecomposer
    >>> decomposer = BiasVarianceDecomposer(GaussianNB(), random_state=0)
    >>> result = decomposer.fit(*load_iris(return_X_y=True)).result_
    >>> result.train_size, result.overlap
    (60, 0.0)
    """

    train_size: int
    overlap: float

    def plot(self, ax: Any = None) -> BiasVarianceDisplay:
        """Draw the loss and its terms as bars. Needs matplotlib.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        BiasVarianceDisplay
        """
        names = _shown_terms(self.noise_source is not None)
        return BiasVarianceDisplay(
            {name: self.terms[name] for name in names},
            standard_errors=self.standard_errors,
            metric=self.metric,
        ).plot(ax)

    def _basis(self) -> str:
        overlap = f"{self.overlap:.0%} overlap" if self.overlap else "disjoint"
        return (
            f"{super()._basis()}, training sets of {self.train_size:,} rows ({overlap})"
        )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class BiasVarianceCurveResult(Result):
    """Bias and variance at each value of a parameter.

    Every array has one entry per value. It is NaN where, under ``error_score=np.nan``,
    too many fits failed; a note then says so.

    Attributes
    ----------
    param_name : str
        The parameter.
    param_range : ndarray
        Its values.
    loss, noise, bias, variance : ndarray
        The test loss and its terms.
    train_loss : ndarray or None
        The loss of the same fits on their own training rows.
    train_size : ndarray
        The mean number of rows in a training set.
    results : tuple of BiasVarianceResult
        The whole result at each value, with its terms for each row; None if it failed.
    method : str
        The definition.
    metric : str
        The name of the loss.
    greater_is_better : bool
        Always False.
    notes : tuple of str
        What to keep in mind when reading the numbers.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> from sklearn_evalkit import bias_variance_curve
    >>> X, y = load_diabetes(return_X_y=True)
    >>> curve = bias_variance_curve(
    ...     Ridge(), X, y, param_name="alpha", param_range=[0.1, 10], random_state=0
    ... )
    >>> float(curve.param_range[curve.loss.argmin()])
    0.1
    """

    param_name: str
    param_range: np.ndarray
    loss: np.ndarray
    noise: np.ndarray
    bias: np.ndarray
    variance: np.ndarray
    train_loss: np.ndarray | None
    train_size: np.ndarray
    results: tuple[BiasVarianceResult | None, ...]
    method: str
    metric: str
    greater_is_better: bool = False

    @property
    def terms(self) -> dict[str, np.ndarray]:
        """Every term of the definition, at each value."""
        return gather(self.results, "terms")

    @property
    def standard_errors(self) -> dict[str, np.ndarray]:
        """The standard error of each of `terms`."""
        return gather(self.results, "standard_errors")

    def plot(self, ax: Any = None) -> BiasVarianceCurveDisplay:
        """Draw the test loss, its terms and the training loss. Needs matplotlib.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        BiasVarianceCurveDisplay
        """
        by_size = self.param_name == "train_size"
        return BiasVarianceCurveDisplay(
            self.train_size if by_size else self.param_range,
            self._shown(),
            standard_errors=self.standard_errors,
            param_name="training rows" if by_size else self.param_name,
            metric=self.metric,
        ).plot(ax)

    @property
    def _has_noise(self) -> bool:
        return any(result and result.noise_source for result in self.results)

    def _shown(self) -> dict[str, np.ndarray]:
        names = _shown_terms(self._has_noise)
        if self.train_loss is not None:
            names.insert(0, "train_loss")
        return {name: getattr(self, name) for name in names}

    def _columns(self) -> Mapping[str, Any]:
        columns = {f"param_{self.param_name}": self.param_range}
        columns["train_size"] = self.train_size
        if self.train_loss is not None:
            columns["train_loss"] = self.train_loss
        errors = {f"{name}_se": e for name, e in self.standard_errors.items()}
        return columns | self.terms | errors

    def _title(self) -> str:
        metric = format_metric(self.metric, False)
        return f"Bias and variance of {metric} by {self.param_name}"

    def _facts(self) -> Sequence[tuple[str, str]]:
        best = int(np.nanargmin(self.loss))
        result = self.results[best]
        assert result is not None
        where = f"{self.param_name}={self.param_range.tolist()[best]!r}"
        facts = [
            ("lowest loss", f"{result._format_term('loss')} at {where}"),
            ("method", describe_method(self.method)),
            ("based on", result._basis()),
        ]
        if not self._has_noise:
            facts.insert(1, ("noise", describe_missing_noise(self.method)))
        return facts

    def _table(self) -> Sequence[Sequence[str]]:
        shown = self._shown()
        values = (
            self.train_size if self.param_name == "train_size" else self.param_range
        )
        labels = [
            str(float(f"{value:.4g}") if isinstance(value, float) else value)
            for value in values.tolist()
        ]
        header = [self.param_name, *(name.replace("_", " ") for name in shown)]
        body = zip(
            labels, *(map(format_number, v) for v in shown.values()), strict=True
        )
        return [header, *body]


def gather(
    results: Sequence[BiasVarianceResult | None], attribute: str
) -> dict[str, np.ndarray]:
    """Turn one dict per result into one array per term, with NaN for a failure."""
    dicts = [getattr(result, attribute, {}) for result in results]
    return {
        name: np.array([values.get(name, np.nan) for values in dicts])
        for name in max(dicts, key=len)
    }
