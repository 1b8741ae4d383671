"""A metric bound to one data set, and the ways of scoring predictions with it."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.exceptions import UndefinedMetricWarning

from .._notes.data import metric_is_ill_defined
from .._splits import Dataset
from .._utils._arrays import take_rows
from .._utils._compat import scorer_parts
from .._utils._validation import warn
from .._utils._warnings import capture_warnings, counted_warnings
from ..metrics._classification import ONE_CLASS_ADVICE
from ..metrics._declaration import Formula, Scale, scores_of
from ..metrics._samples import Reweightings, Segments
from ..metrics._scorers import Distance, scorer_of
from ._batch import NeedsLiveModel, PredictionBatch, Replay

_N_PERMUTATIONS = 20


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Metric:
    """One entry of `scoring`. Every value is in the units of `name`.

    `scorer` times `sign` gives that value; so does `formula` times `formula_sign`,
    faster, where there is one. A `requires_estimator` metric is an opaque callable,
    scored in the worker on the fitted model. `responses` is what scoring from stored
    predictions needs, and is empty where that is impossible. `params` go to the scorer.

    The other fields are those of the metric's declaration. `scale` suits the value
    times `formula_sign`, and `pos_label` is None where the class does not matter.
    `options` are those that a result prints, such as a cost's two prices.
    """

    name: str
    data: Dataset
    scorer: Any
    sign: int = 1
    responses: tuple[str, ...] = ()
    requires_estimator: bool = False
    formula: Formula | None = None
    formula_sign: int = 1
    bounds: tuple[float, float] = (-math.inf, math.inf)
    needs_every_class: bool = False
    ranks_rows: bool = False
    pooled: bool = False
    target: float | None = None
    scale: Scale = "linear"
    pos_label: Any = None
    is_total: bool | None = None
    estimand: str = "auto"
    takes_weights: bool = True
    hides_a_loss: bool = False
    options: str = ""
    params: dict[str, Any] = field(default_factory=dict)

    @property
    def greater_is_better(self) -> bool | None:
        """None for a metric that is best at its `target`."""
        return self.sign > 0 if self.target is None else None

    @property
    def result_fields(self) -> dict[str, Any]:
        """What a `MetricResult` says of its metric."""
        return {
            "metric": self.name,
            "greater_is_better": self.greater_is_better,
            "pos_label": self.pos_label,
            "target": self.target,
            "_options": self.options,
        }

    def as_reported(self) -> "Metric":
        """The metric as estimates and tests show it: one's own loss is positive.

        Searches and stored scores keep the negated value that scikit-learn uses.
        """
        if not self.hides_a_loss or self.requires_estimator:
            return self
        low, high = self.bounds
        return replace(
            self,
            name=self.name.removeprefix("neg_"),
            sign=-self.sign,
            formula_sign=-self.formula_sign,
            bounds=(0.0 - high, 0.0 - low),
            hides_a_loss=False,
        )

    def signed_score(self, values: Any) -> Any:
        """The values on a scale where higher is better."""
        if self.target is None:
            return self.sign * values
        return -np.abs(values - self.target)

    def sign_at(self, value: float) -> int:
        """1 if the metric gets better above this value, and -1 if below."""
        return self.sign if self.target is None else 1 if value < self.target else -1

    @property
    def signed_scorer(self) -> Any:
        """The scorer for scikit-learn's tools, to which higher is always better."""
        parts = scorer_parts(self.scorer)
        if self.target is None or parts is None:
            return self.scorer
        distance = Distance(parts.function, parts.sign * self.target)
        return scorer_of(parts._replace(function=distance, sign=-1))

    def distance(self, values: Any) -> Any:
        """What a comparison subtracts: the values, or their distance from a target."""
        return values if self.target is None else np.abs(values - self.target)

    @property
    def pointwise(self) -> bool:
        """Whether the metric is the mean of one value per row."""
        return self.formula is not None and self.formula.pointwise

    @property
    def reads_labels(self) -> bool:
        """Whether it reads `predict` alone: labels, or a regressor's values."""
        return self.responses == ("predict",)

    @property
    def reads_quantiles(self) -> bool:
        return self.formula is not None and self.formula.reads_quantiles

    @property
    def counts_events(self) -> bool:
        """Whether each row has one of a few outcomes, such as a hit or a miss."""
        is_declared = self.formula is not None and self.formula.counts_events
        return is_declared or (self.reads_labels and self.data.is_classifier)

    @property
    def is_proportion(self) -> bool:
        """Whether the metric is, up to its sign, a share of its `trials`."""
        return self.formula is not None and self.formula.is_proportion

    @property
    def is_predictive_value(self) -> bool:
        """Whether the predictions pick the `trials`, as for PPV and NPV."""
        return self.formula is not None and self.formula.is_predictive_value

    @property
    def is_auc(self) -> bool:
        """Whether the metric is, up to its sign, the AUC of two classes."""
        return self.formula is not None and self.formula.is_auc

    @property
    def n_fitted(self) -> int:
        """The number of parameters of the curve that the metric fits, if any."""
        return 0 if self.formula is None else self.formula.n_fitted

    @property
    def needs_two_rows(self) -> bool:
        return self.formula is not None and self.formula.needs_two_rows

    @cached_property
    def grows_with_rows(self) -> bool:
        """Whether the metric is a sum over rows, as declared or found by a trial."""
        if self.is_total is not None or not self.responses:
            return bool(self.is_total)
        right = trial_predictions(self.data, self.responses, least_score=0.1)
        n = len(right.rows)
        # Each row comes with its own prediction, and with another row's.
        entries = np.concatenate(
            [np.arange(n), np.random.default_rng(0).permutation(n)]
        )
        mixed = replace(right.take(entries), rows=np.tile(right.rows, 2))
        try:
            with capture_warnings():
                small, medium, large = (
                    self._replay(mixed.take(np.tile(np.arange(2 * n), copies)))
                    for copies in (1, 3, 9)
                )
        except Exception:  # made-up rows may not suit a user's function
            return False
        return abs(large) > 2 * abs(small) and (
            abs(large - medium) > 1.5 * abs(medium - small) > 1e-9 * abs(small)
        )

    @property
    def weights(self) -> np.ndarray | None:
        """The weight of each row of the data set in this metric."""
        return self.params.get("sample_weight")

    def require_replay(self, purpose: str) -> None:
        """Refuse a metric that only the fitted model can give."""
        if not self.responses:
            raise ValueError(
                f"{purpose} needs a metric that depends on predictions alone, but "
                f"{self.name!r} needs the fitted model. Pass a metric's name or a "
                "make_scorer object as scoring."
            )

    def score(self, predictions: PredictionBatch) -> np.ndarray:
        """One value for each segment."""
        if self.formula is None:
            with counted_warnings():
                segments = map(predictions.segment, range(len(predictions)))
                return np.array([self._replay(segment) for segment in segments])
        samples = Segments(predictions.offsets, self._weights_of(predictions))
        values, undefined = self._apply(predictions, samples)
        if undefined.any() and self.formula.warns_if_undefined:
            self._warn_of_undefined(int(undefined.sum()), len(undefined))
        if caution := self.caution(predictions):
            warn(caution)
        return values

    def row_values(self, predictions: PredictionBatch) -> np.ndarray:
        """The unweighted value of each entry; only for a `pointwise` metric."""
        assert self.formula is not None
        values = self.formula.row_values(*self._arrays(predictions))
        return self.formula_sign * values.astype(float, copy=False)

    def trials(self, predictions: PredictionBatch) -> np.ndarray:
        """Which entries make the denominator, if the metric `is_proportion`."""
        assert self.formula is not None
        counted = self.formula.trials(*self._arrays(predictions))
        return counted & (self._weights_or_ones(predictions) != 0)

    def ranked(self, predictions: PredictionBatch) -> tuple[np.ndarray, np.ndarray]:
        """Which entries are positive, and their scores, if the metric `is_auc`."""
        codes, response = self._arrays(predictions)
        return codes == 1, scores_of(response, 1)

    def standard_error(
        self, predictions: PredictionBatch
    ) -> tuple[float, float] | None:
        """The usual standard error for independent rows and its df, or None."""
        assert self.formula is not None
        return self.formula.standard_error(*self._arrays(predictions))

    def why_undefined(self, otherwise: str) -> str:
        """The formula's own reason for a NaN, as a sentence, if it has one."""
        if self.formula is None or not self.formula.undefined_where:
            return otherwise
        return f"It is undefined where {self.formula.undefined_where}."

    def too_few_rows(self, predictions: PredictionBatch) -> str | None:
        """Why these predictions, each row once, allow no interval; None if they do."""
        if self.formula is None:
            return None
        weights = self._weights_or_ones(predictions)
        return self.formula.too_few_rows(*self._arrays(predictions), weights)

    def lowest_in_reach(self, predictions: PredictionBatch) -> float | None:
        """The formula's lowest likely value for one more row; None for its bound."""
        if self.formula is None:
            return None
        return self.formula.lowest_in_reach(self._arrays(predictions)[1])

    def caution(self, predictions: PredictionBatch) -> str | None:
        """What to warn of in these predictions, if anything."""
        return (
            None
            if self.formula is None
            else self.formula.caution(*self._arrays(predictions))
        )

    def leave_one_out(self, predictions: PredictionBatch) -> np.ndarray | None:
        """The metric of all the entries but one, for each; NaN where undefined.

        It takes n log n time at most, and is None where that is not possible.
        """
        if self.formula is None:
            return None
        weights = self._weights_or_ones(predictions)
        with np.errstate(invalid="ignore", divide="ignore"):
            without = self.formula.leave_one_out(*self._arrays(predictions), weights)
        if without is None:
            return None
        values, undefined = without
        undefined = undefined | (weights == weights.sum())
        return np.where(undefined, np.nan, self.formula_sign * values)

    def score_reweighted(
        self, predictions: PredictionBatch, counts: np.ndarray
    ) -> np.ndarray:
        """Score all the entries under each line of whole-number `counts`.

        NaN where a line leaves no rows, or lacks a class that the metric needs.
        """
        weights = self._weights_of(predictions)
        samples = Reweightings(counts if weights is None else counts * weights)
        if self.formula is not None:
            return self.score_samples(predictions, samples)
        valid = self._is_scorable(predictions, samples)
        values = np.full(len(counts), np.nan)
        entries = np.arange(len(predictions.rows))
        with counted_warnings():
            for line in np.flatnonzero(valid):
                drawn = np.repeat(entries, counts[line].astype(np.intp))
                values[line] = self._replay(predictions.take(drawn))
        return values

    def score_samples(
        self, predictions: PredictionBatch, samples: Reweightings
    ) -> np.ndarray:
        """`score_reweighted` by the formula, for samples that hold the weights."""
        values, undefined = self._apply(predictions, samples)
        valid = self._is_scorable(predictions, samples)
        return np.where(valid & ~(undefined & self.needs_two_rows), values, np.nan)

    def no_information(
        self, predictions: PredictionBatch, seed: int | np.random.Generator
    ) -> float:
        """The value if targets and predictions were independent.

        Exact where the formula knows it, otherwise a mean over seeded permutations.
        """
        if self.formula is not None:
            weights = self._weights_or_ones(predictions)
            value = self.formula.no_information(*self._arrays(predictions), weights)
            if value is not None:
                return self.formula_sign * value
        rng, rows = np.random.default_rng(seed), predictions.rows
        with counted_warnings():
            values = [
                self._replay(replace(predictions, rows=rng.permutation(rows)))
                for _ in range(_N_PERMUTATIONS)
            ]
        return float(np.mean(values))

    def _is_scorable(
        self, predictions: PredictionBatch, samples: Reweightings
    ) -> np.ndarray:
        if not self.needs_every_class:
            return samples.total > 0
        codes = self.data.targets[predictions.rows]
        return samples.count(codes, self.data.n_classes).min(axis=1) > 0

    def _weights_of(self, predictions: PredictionBatch) -> np.ndarray | None:
        return None if self.weights is None else self.weights[predictions.rows]

    def _weights_or_ones(self, predictions: PredictionBatch) -> np.ndarray:
        weights = self._weights_of(predictions)
        return np.ones(len(predictions.rows)) if weights is None else weights

    def _arrays(self, predictions: PredictionBatch) -> tuple[np.ndarray, np.ndarray]:
        response = predictions.responses[self.responses[0]]
        is_like_y = response.shape[1:] == self.data.y.shape[1:]
        if self.reads_labels and not (is_like_y or self.reads_quantiles):
            raise ValueError(
                f"{self.name!r} needs one prediction for each value of y, but each row "
                f"has predictions of shape {response.shape[1:]}. If they are "
                "quantiles, pass their levels as quantiles=. Otherwise "
                "score them with a make_scorer object of your own."
            )
        return self.data.targets[predictions.rows], response

    def _apply(
        self, predictions: PredictionBatch, samples: Segments | Reweightings
    ) -> tuple[np.ndarray, np.ndarray]:
        assert self.formula is not None
        with np.errstate(invalid="ignore", divide="ignore"):
            values, undefined = self.formula(*self._arrays(predictions), samples)
        weightless = samples.total == 0
        values = np.where(weightless, np.nan, self.formula_sign * values)
        if self.needs_two_rows and isinstance(samples, Segments):
            values[np.diff(samples.offsets) < 2] = np.nan
        return values, undefined | weightless

    def _replay(self, predictions: PredictionBatch) -> float:
        self.require_replay("Scoring stored predictions")
        data, rows = self.data, predictions.rows
        # Only an opaque callable can read the features.
        X = data.features(rows) if self.requires_estimator else rows
        y = take_rows(data.given_y, rows) if self.requires_estimator else data.y[rows]
        responses = {name: predictions.responses[name] for name in self.responses}
        params = data.slice_params(self.params, rows)
        try:
            value = self.scorer(Replay(data, X, responses), X, y, **params)
        except NeedsLiveModel:
            replace(self, responses=()).require_replay("Scoring stored predictions")
        return self.sign * as_number(value, self.name)

    def _warn_of_undefined(self, count: int, total: int) -> None:
        if self.data.n_classes and not self.pointwise:
            cause = "a class is absent or never predicted"
        else:
            cause = "the target or the prediction is constant, or all weights are 0"
        cause += "; scikit-learn's value for that case is used"
        if self.formula is not None and self.formula.undefined_where:
            cause = self.formula.undefined_where
        advice = f" {ONE_CLASS_ADVICE}" if self.needs_every_class and total > 1 else ""
        note = metric_is_ill_defined(self.name, count, total, f"{cause}.{advice}")
        warn(note, UndefinedMetricWarning)


def trial_predictions(
    data: Dataset, responses: tuple[str, ...], least_score: float = 0.0
) -> PredictionBatch:
    """Made-up predictions for a few rows, to try a metric on before any fit."""
    rows, trial = data.kind.made_up(least_score)
    offsets = np.array([0, len(rows)])
    return PredictionBatch(rows, offsets, {name: trial[name] for name in responses})


def as_number(value: Any, name: str) -> float:
    """A scorer's answer as a float."""
    if isinstance(value, dict) or np.size(value) != 1 or value is None:
        raise ValueError(
            f"The scorer {name!r} must return one number, got {value!r}. For several "
            "metrics, pass a dict of scorers as scoring."
        )
    return float(np.asarray(value).item())
