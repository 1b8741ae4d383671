"""What a metric declares about itself, and the parts that formulas are made of.

In a formula, class labels and predicted labels are codes from 0. Probabilities have one
column per class; the decision function of two classes has one dimension.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, cast

import numpy as np

from ._samples import Samples, WithoutEach

# One value for each sample, and a mask of the samples on which the metric is undefined.
# There the value is the one that the metric's function falls back on.
Values = tuple[np.ndarray, np.ndarray]
Scale = Literal["linear", "log", "logit"]

LABELS = ("predict",)
PROBABILITIES = ("predict_proba",)
SCORES = ("decision_function", "predict_proba")

UNBOUNDED = (-math.inf, math.inf)
NON_NEGATIVE = (0.0, math.inf)
AT_MOST_ONE = (-math.inf, 1.0)
UNIT = (0.0, 1.0)

_FEW_CLASSES = 3


class Formula:
    """A metric on encoded arrays, for many weighted samples at once."""

    #: The mean of `row_values`.
    pointwise = False
    #: The share of successes among its `trials`.
    is_proportion = False
    #: A proportion whose trials are picked by the predictions, as PPV's are.
    is_predictive_value = False
    #: The area under the whole ROC curve of two classes.
    is_auc = False
    #: It compares the mean prediction with the mean outcome, as the O:E ratio does.
    is_mean_calibration = False
    #: It reads a column for each quantile, and checks their number itself.
    reads_quantiles = False
    #: The width of a prediction interval, which the training rows set.
    is_width = False
    #: Undefined unless the target varies.
    needs_two_rows = False
    #: Each row has one of a few outcomes, though the metric reads probabilities.
    counts_events = False
    #: `leave_one_out` gives influence values, to be summed over a group's rows. The
    #: metric is never scored again without the group, and has no bias correction.
    has_plain_error = False
    #: If it is a distance from a fitted curve, that curve's number of parameters.
    n_fitted = 0
    #: For the warning, if the usual causes do not apply: "undefined where ...".
    undefined_where: str | None = None
    #: False if the user chose the value that stands in where it is undefined.
    warns_if_undefined = True

    def __call__(self, y: np.ndarray, response: np.ndarray, samples: Samples) -> Values:
        raise NotImplementedError

    def row_values(self, y: np.ndarray, response: np.ndarray) -> np.ndarray:
        """One value for each row; only if `pointwise`."""
        raise NotImplementedError

    def trials(self, y: np.ndarray, response: np.ndarray) -> np.ndarray:
        """Which rows a rate is a rate of."""
        return np.ones(len(y), dtype=bool)

    def leave_one_out(
        self, y: np.ndarray, response: np.ndarray, weights: np.ndarray
    ) -> Values | None:
        """The metric without each row in turn; None leaves it to a block jackknife.

        A formula that calls `samples.one` or `samples.credit` overrides this.
        """
        return self(y, response, cast(Samples, WithoutEach(weights)))

    def standard_error(
        self, y: np.ndarray, response: np.ndarray
    ) -> tuple[float, float] | None:
        """The customary one for independent, unweighted rows, with its df; or None."""
        return None

    def too_few_rows(
        self, y: np.ndarray, response: np.ndarray, weights: np.ndarray
    ) -> str | None:
        """Why these rows allow no interval, as a clause; None if they do."""
        return None

    def lowest_in_reach(self, response: np.ndarray) -> float | None:
        """A row's lowest likely value, if these predictions are far from the bound."""
        return None

    def caution(self, y: np.ndarray, response: np.ndarray) -> str | None:
        """What to warn of in these predictions, if anything."""
        return None

    def no_information(
        self, y: np.ndarray, response: np.ndarray, weights: np.ndarray
    ) -> float | None:
        """The metric over all pairs of one row's target and another's prediction.

        None leaves it to a mean over permutations.
        """
        return None


@dataclass(frozen=True, eq=False)
class Use:
    """One use of a metric: its options, the response that it is given, and the data.

    `classes` is None but for a classifier with one label per row. `positive` is the
    code of the positive class, if the metric has one. `options` lacks `pos_label`.
    `empty_classes` are listed in `classes`, but no row of the data has them: an answer
    such as "unsure", or a class that this sample happens to lack.
    """

    options: dict[str, Any]
    response: str
    y: np.ndarray
    classes: np.ndarray | None
    positive: int | None = None
    has_zero_weights: bool = False
    empty_classes: tuple[Any, ...] = ()

    @property
    def n_classes(self) -> int:
        return 0 if self.classes is None else len(self.classes)

    def takes_only(self, *options: str) -> bool:
        """Whether no other option was given."""
        return self.options.keys() <= set(options)


@dataclass(frozen=True, eq=False)
class Declaration:
    """All that is known about a metric function, before any scorer negates it.

    Attributes
    ----------
    function : callable
        ``function(y_true, y_pred, **options)``, which defines the metric. One that
        reads the scores of a positive class has the default ``pos_label=UNNAMED``, a 1
        by which scikit-learn's scorers pick the column.
    best : "higher", "lower", float, callable or None
        The direction, or the target at which the metric is best. None if unknown. A
        callable gives the target from the options, and `vary` then does so too.
    names : dict
        The names that ``scoring=`` takes, each with its options for `function`.
    negated_names : tuple of str
        Further names of a loss, under which evaluators report minus it.
    bounds : (float, float)
        The range.
    responses : tuple of str
        The methods of a model that it can read, the preferred one first.
    scale : "linear", "log" or "logit"
        The scale on which its interval is made.
    for_classifiers, has_positive_class, needs_every_class : bool
    ranks_rows : bool
        It reads only the order of scores, which differs in meaning between fits.
    pooled : bool
        Its mean over small folds is biased, so their predictions are scored together.
    grows_with_rows : bool
        It is a total rather than a mean.
    formula : callable
        From a `Use` to the `Formula` that equals `function` there, or None.
    vary : callable
        From a `Use` to the fields that differ there, as a dict. It raises if the
        metric is undefined on these data, so that nothing is fitted in vain.
    checks : dict
        For an option, a function that refuses a bad value as the scorer is made.
    shown_options : tuple of str
        The options without which its value cannot be read, and which results print.
    twin : Declaration or None
        What its names mean for a regressor, if that is another function.
    of_labels : Declaration or None
        What it means for a model that has only labels, if it reads probabilities.
    """

    function: Callable[..., Any]
    best: Literal["higher", "lower"] | float | Callable[[Any], float] | None
    names: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    negated_names: tuple[str, ...] = ()
    bounds: tuple[float, float] = UNBOUNDED
    responses: tuple[str, ...] = LABELS
    scale: Scale = "linear"
    for_classifiers: bool = False
    has_positive_class: bool = False
    needs_every_class: bool = False
    ranks_rows: bool = False
    pooled: bool = False
    grows_with_rows: bool = False
    formula: Callable[[Use], Formula | None] = lambda use: None
    vary: Callable[[Use], dict[str, Any]] = lambda use: {}
    checks: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)
    shown_options: tuple[str, ...] = ()
    twin: "Declaration | None" = None
    of_labels: "Declaration | None" = None

    @property
    def target(self) -> Any:
        return None if self.best is None or isinstance(self.best, str) else self.best

    @property
    def greater_is_better(self) -> bool | None:
        return self.best == "higher" if isinstance(self.best, str) else None


def as_total(use: Use) -> dict[str, Any]:
    """The `vary` of a mean that ``normalize=False`` turns into a sum."""
    if use.options.get("normalize", True):
        return {}
    total = {"grows_with_rows": True, "needs_every_class": False}
    return {"bounds": UNBOUNDED, "scale": "linear", **total}


@dataclass(frozen=True)
class MeanOf(Formula):
    """The mean of one value per row."""

    values: Callable[[np.ndarray, np.ndarray], np.ndarray]
    is_proportion: bool = False
    pointwise = True

    def __call__(self, y: np.ndarray, response: np.ndarray, samples: Samples) -> Values:
        means = samples.sum(self.values(y, response)) / samples.total
        return means, np.zeros(len(means), dtype=bool)

    def row_values(self, y: np.ndarray, response: np.ndarray) -> np.ndarray:
        return self.values(y, response)

    def no_information(
        self, y: np.ndarray, response: np.ndarray, weights: np.ndarray
    ) -> float:
        shares = weights / weights.sum()
        targets, codes = np.unique(y, axis=0, return_inverse=True)
        by_target = [
            shares @ self.values(np.broadcast_to(target, y.shape), response)
            for target in targets
        ]
        return float(np.bincount(codes.ravel(), shares) @ by_target)


class ClassSums(Formula):
    """A function of sums over the classes, of terms in each class's own counts.

    A row touches two classes at most, so the jackknife's cost is the same for any
    number of them.
    """

    n_classes: int

    def terms(
        self, hits: np.ndarray, actual: np.ndarray, predicted: np.ndarray
    ) -> list[np.ndarray]:
        """What to sum, from a class's right, true and predicted counts."""
        raise NotImplementedError

    def combine(self, *sums: np.ndarray) -> Values:
        """The metric, from the sum of each of `terms`."""
        raise NotImplementedError

    def __call__(self, y: np.ndarray, response: np.ndarray, samples: Samples) -> Values:
        k = self.n_classes
        if k <= _FEW_CLASSES:  # one pass over the samples, and not three
            table = samples.count(y * k + response, k * k).reshape(-1, k, k)
            return self._of_counts(table.diagonal(0, 1, 2), table.sum(2), table.sum(1))
        hits = samples.count(np.where(y == response, y, k), k + 1)[:, :k]
        return self._of_counts(hits, samples.count(y, k), samples.count(response, k))

    def no_information(
        self, y: np.ndarray, response: np.ndarray, weights: np.ndarray
    ) -> float:
        shares = weights / weights.sum()
        actual = np.bincount(y, shares, self.n_classes)[None]
        predicted = np.bincount(response, shares, self.n_classes)[None]
        return float(self._of_counts(actual * predicted, actual, predicted)[0][0])

    def leave_one_out(
        self, y: np.ndarray, response: np.ndarray, weights: np.ndarray
    ) -> Values:
        k = self.n_classes
        hits = np.bincount(y, weights * (y == response), k)
        actual, predicted = (
            np.bincount(y, weights, k),
            np.bincount(response, weights, k),
        )
        cell: np.ndarray | slice = slice(None)
        if k * k < len(y) and np.ptp(weights) == 0:
            cell, weights = y * k + response, np.full(k * k, weights[0])
            y, response = np.divmod(np.arange(k * k), k)
        missed = y != response
        hit = weights * ~missed
        whole = self.terms(hits, actual, predicted)
        of_true = self.terms(hits[y] - hit, actual[y] - weights, predicted[y] - hit)
        of_other = self.terms(
            hits[response], actual[response], predicted[response] - weights
        )
        sums = [
            old.sum() - old[y] + true + np.where(missed, other - 1.0 * old[response], 0)
            for old, true, other in zip(whole, of_true, of_other, strict=True)
        ]
        values, undefined = self.combine(*sums)
        return values[cell], undefined[cell]

    def _of_counts(self, *counts: np.ndarray) -> Values:
        return self.combine(*(term.sum(axis=1) for term in self.terms(*counts)))


def scores_of(response: np.ndarray, code: int) -> np.ndarray:
    """The scores or probabilities that speak for one class."""
    if response.ndim == 2:
        return response[:, code]
    return response if code == 1 else -response.astype(float)


def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """A quotient that is 0 where the divisor is."""
    return np.divide(above, below, out=np.zeros(above.shape), where=below != 0)
