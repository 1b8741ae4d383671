"""From a record's test sets to one number, and what that number estimates."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from .._notes import Note
from .._notes.estimating import undefined_on_some_splits
from .._predictions import Metric, PredictionBatch, PredictionRecord
from .._splits import Plan, splits_lacking_a_class
from .._utils._validation import check_option
from .._utils._warnings import capture_warnings
from ._pooling import has_groups, is_ratio, must_pool, should_pool


def with_estimand(metric: Metric, estimand: str) -> Metric:
    """The metric in which each row, or each group, counts once."""
    check_option("estimand", estimand, ["auto", "rows", "groups"])
    groups = metric.data.group_codes
    if estimand != "groups":
        return metric if estimand == "auto" else replace(metric, estimand=estimand)
    if groups is None:
        raise ValueError('estimand="groups" needs groups. Pass them, or leave it out.')
    if not metric.takes_weights:
        raise ValueError(
            f'estimand="groups" weights each row by its share of its group, but '
            f"{metric.name!r} takes no sample_weight. Give it that parameter."
        )
    weights = np.ones(len(groups)) if metric.weights is None else metric.weights
    totals = np.bincount(groups, weights)[groups]
    shares = np.divide(weights, totals, out=np.zeros(len(groups)), where=totals > 0)
    params = metric.params | {"sample_weight": shares}
    return replace(metric, params=params, estimand=estimand)


def unscorable(plan: Plan, metric: Metric) -> np.ndarray:
    """A mask of the splits on whose test set the metric is undefined."""
    if metric.needs_every_class:
        return splits_lacking_a_class(plan, metric.data)
    return plan.test_sizes < (2 if metric.needs_two_rows else 1)


def mean_score(
    scores: np.ndarray, metric: Metric, weights: np.ndarray | None = None
) -> float:
    """The mean over the splits that have a score."""
    kept = ~np.isnan(scores)
    if not kept.any() or not np.isfinite(scores[kept]).all():
        cause = metric.why_undefined(
            "Check the scorer, or pass a cv with larger test sets."
        )
        raise ValueError(
            f"{metric.name!r} is NaN on every split, or infinite on some, so it has no "
            f"mean. {cause}"
        )
    kept_weights = None if weights is None else weights[kept]
    return float(np.average(scores[kept], weights=kept_weights))


@dataclass(frozen=True, eq=False, repr=False)
class Average:
    """One model's held-out score: the one way from its splits to a number.

    `pooled` scores the test sets together, `by_size` lets larger ones count for more,
    and `within_windows` is for R² over time. `seed` is for any resampling in its
    interval or tests. `extra` holds the fits on the further splits of a named method.
    """

    record: PredictionRecord
    metric: Metric
    pooled: bool
    by_size: bool
    seed: int = 0
    extra: PredictionRecord | None = None
    within_windows: bool = False

    @classmethod
    def of(
        cls,
        record: PredictionRecord,
        metric: Metric,
        pooled: bool | None = None,
        *,
        seed: int = 0,
        extra: PredictionRecord | None = None,
    ) -> Self:
        """The default average, or with `pooled` exactly that kind."""
        plan = record.plan
        if pooled is not None:
            return cls(
                record, metric, pooled or must_pool(plan, metric), False, seed, extra
            )
        by_size = has_groups(plan, metric) and plan.design.holds_out
        by_size = by_size and not metric.grows_with_rows
        is_r2_over_time = (
            plan.design.ordered and metric.needs_two_rows and len(plan) > 1
        )
        pooled = should_pool(plan, metric)
        return cls(record, metric, pooled, by_size, seed, extra, is_r2_over_time)

    @classmethod
    def of_split_scores(
        cls, name: str, scores: np.ndarray, plan: Plan, metric: Metric
    ) -> Self:
        """For a model whose predictions were not kept; NaN where it has no score."""
        metric = replace(metric, responses=(), requires_estimator=True)
        record = PredictionRecord(
            name=name,
            data=metric.data,
            plan=plan,
            responses={},
            metrics=[metric],
            live_scores={(metric.name, "test"): scores},
        )
        return cls(record, metric, False, False)

    @property
    def name(self) -> str:
        return self.record.name

    @property
    def plan(self) -> Plan:
        return self.record.plan

    @property
    def has_only_split_scores(self) -> bool:
        """Whether it was made by `of_split_scores`."""
        return self.record.path == "given" and not self.record.responses

    @property
    def failed(self) -> np.ndarray:
        """A mask of the splits whose fit failed."""
        if self.has_only_split_scores:
            return np.isnan(self.plain_scores)
        return self.record.failed

    @cached_property
    def plain_scores(self) -> np.ndarray:
        """Each split's score, as scikit-learn and the named tests take it."""
        return self.record.split_scores(self.metric)

    def on_splits(self, used: np.ndarray) -> Self:
        """The same average over some of the splits."""
        if used.all() or self.has_only_split_scores:
            return self
        return replace(self, record=self.record.select_splits(used))

    @cached_property
    def split_scores(self) -> np.ndarray | None:
        """NaN where a split has none; None if they are too small to be scored alone."""
        plan, metric, skip = self.record.plan, self.metric, None
        if plan.design.resamples:
            skip = unscorable(plan, metric)
        elif self.pooled and not metric.pointwise:
            if plan.design.one_row_out or unscorable(plan, metric).any():
                return None
            with capture_warnings():  # the estimate does not rest on single folds
                return self.record.split_scores(metric)
        return self.record.split_scores(metric, skip=skip)

    @cached_property
    def value(self) -> float:
        record, metric = self.record, self.metric
        if self.pooled:
            return mean_score(self.pooled_scores, metric)
        if self.within_windows:
            return r2_within_windows(record.held_out(), metric)[0]
        assert self.split_scores is not None
        sizes = None
        if self.by_size:
            plan = record.plan
            weights = None if metric.weights is None else metric.weights[plan.test_rows]
            sizes = np.bincount(plan.split_of_row, weights)
        mean = mean_score(self.split_scores, metric, sizes)
        return self._mean_of_rows() if self.is_by_row else mean

    @cached_property
    def pooled_scores(self) -> np.ndarray:
        """One score for each repeat of folds; of other splits, one for them all."""
        if self.plan.design.partitions:
            return self.record.pooled_scores(self.metric)
        return self.metric.score(self.record.held_out().take(slice(None)))

    @property
    def is_by_row(self) -> bool:
        """Whether each row's losses are averaged first: the leave-one-out bootstrap."""
        is_mean = self.metric.pointwise and bool(self.metric.responses)
        return self.record.plan.design.resamples and is_mean

    def describe(self) -> str:
        """What a reader must know of the averaging, or nothing."""
        plan, metric = self.record.plan, self.metric
        parts = []
        if has_groups(plan, metric) and np.ptp(np.bincount(metric.data.units.of_row)):
            counted = "groups" if metric.estimand == "groups" else "rows"
            if plan.design.partitions and not (self.pooled or self.by_size):
                counted = "groups" if plan.leaves_one_unit_out(metric.data) else "folds"
            parts.append(f"{counted} count equally")
        if self.pooled and not metric.pointwise and not plan.design.one_row_out:
            parts.append("pooled")
        if self.within_windows:
            parts.append("pooled within test periods")
        return ", ".join(parts)

    def gap_from_pooling(self) -> float:
        """How far a mean over the splits, if asked for, lies from the default."""
        if self.pooled or self.within_windows or self.has_only_split_scores:
            return 0.0
        default = self.of(self.record, self.metric)
        if not (default.within_windows or (default.pooled and is_ratio(self.metric))):
            return 0.0
        with capture_warnings():
            return self.value - default.value

    def _mean_of_rows(self) -> float:
        metric, n_rows = self.metric, self.metric.data.n_samples
        totals, counts = np.zeros((2, n_rows))
        for _, block in self.record.blocks():
            if not block.failed.all():
                tested = block.held_out()
                totals += np.bincount(tested.rows, metric.row_values(tested), n_rows)
                counts += np.bincount(tested.rows, minlength=n_rows)
        seen = counts > 0
        weights = None if metric.weights is None else metric.weights[seen]
        return float(np.average(totals[seen] / counts[seen], weights=weights))


def r2_within_windows(
    tested: PredictionBatch, metric: Metric
) -> tuple[float, np.ndarray]:
    """R² over consecutive test sets, and each prediction's pseudo-value.

    It is 1 - MSE / V, where V is the target's variance within the test sets, so a trend
    across them is not taken for skill. A test set of m rows shows only (m - 1)/m of
    that variance, which is corrected; for a single test set this is the usual R².
    """
    y = metric.data.targets[tested.rows].astype(float)
    weights = np.ones(len(y)) if metric.weights is None else metric.weights[tested.rows]
    window = np.repeat(np.arange(len(tested)), np.diff(tested.offsets))
    totals = np.bincount(window, weights)[window]
    in_window = weights / np.where(totals > 0, totals, 1)
    shares = weights / weights.sum()
    shown = 1 - np.bincount(window, in_window**2)[window]
    spread = (y - np.bincount(window, in_window * y)[window]) ** 2
    spread *= (1 - shares @ shares) / np.where(shown > 0, shown, 1)
    if not (variance := shares @ spread) > 1e-24 * (shares @ y**2):
        raise ValueError(
            f"{metric.name} is undefined, as y does not vary within any test set. Use "
            "longer test sets, or score with 'rmse'."
        )
    errors = (y - tested.responses["predict"].ravel()) ** 2
    unexplained = float(shares @ errors / variance)
    values = 1 - unexplained - (errors - unexplained * spread) / variance
    return metric.formula_sign * (1 - unexplained), metric.formula_sign * values


def undefined_notes(
    scores: np.ndarray, record: PredictionRecord, metric: Metric
) -> tuple[Note, ...]:
    """A note on the splits that were fitted and yet have no score."""
    count = np.count_nonzero(np.isnan(scores) & ~record.failed)
    if not count:
        return ()
    return (undefined_on_some_splits(metric.name, int(count), len(scores)),)
