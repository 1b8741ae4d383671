"""Is the model better than chance? A permutation test."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._fit import Job, named_estimators, open_checkpoint, prepare, progress_bar, run
from .._notes import learning, noting_warnings, warn_of
from .._predictions import PredictionRecord
from .._predictions._holder import notes_on
from .._predictions._scoring import only_metric
from .._splits import AutoFolds, Plan, make_plan
from .._uncertainty import HeldOutScore
from .._utils._result import MetricResult, format_count, format_number
from .._utils._validation import check_count, check_fraction
from .._utils._warnings import capture_warnings
from ..plot import ChanceDisplay
from ._permutations import Permutations
from ._scoring import check_scorable

# How often a test that may stop early looks at its scores.
_STOPPING_STEP = 25


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ChanceTestResult(MetricResult):
    """The outcome of :func:`chance_test`.

    Attributes
    ----------
    estimate : float
        The cross-validated score with the real targets.
    pvalue : float
        The share of all scores, the real one included, that are at least as good.
    null_scores : ndarray of shape (n_permutations,)
        The score with each permutation; there are fewer if the test stopped early.
    model : str
        The model's name.
    metric : str
        The metric's name.
    greater_is_better : bool or None
        Its direction; None if it is best at a target value.
    permuted : str
        What the targets moved between.
    plan : str
        The splits, in words.
    notes : tuple of str
        What to keep in mind when reading the numbers.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn_evalkit import chance_test
    >>> result = chance_test(GaussianNB(), *load_iris(return_X_y=True), random_state=0)
    >>> result.pvalue, result.null_scores.shape
    (0.001, (999,))
    """

    estimate: float
    pvalue: float
    null_scores: np.ndarray
    model: str
    permuted: str
    plan: str
    _rearrangement: str = "permutation"

    def plot(self, ax: Any = None) -> ChanceDisplay:
        """Draw the real score among those of the permutations.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        ChanceDisplay
        """
        return ChanceDisplay(
            null_scores=self.null_scores,
            estimate=self.estimate,
            pvalue=self.pvalue,
            metric=self._metric_label,
        ).plot(ax)

    def _title(self) -> str:
        return f"{self.model} against chance, by {self._metric_label}"

    def _facts(self) -> list[tuple[str, str]]:
        mean = format_number(np.nanmean(self.null_scores))
        low, high = map(format_number, np.nanquantile(self.null_scores, [0.025, 0.975]))
        count = format_count(len(self.null_scores), self._rearrangement)
        return [
            ("estimate", format_number(self.estimate)),
            ("by chance", f"{mean}, with 95% from {low} to {high}"),
            ("p-value", f"{format_number(self.pvalue)} (one-sided)"),
            ("method", f"{count} of the targets {self.permuted}"),
            ("splits", self.plan),
        ]


@noting_warnings
def chance_test(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    n_permutations: int = 999,
    scoring: Any = "error",
    cv: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    params: Mapping[str, Any] | None = None,
    pos_label: Any = None,
    stop_above: float | None = None,
    checkpoint: str | os.PathLike | None = None,
    n_jobs: int | None = None,
    random_state: Any = None,
    verbose: int = 0,
    shortcuts: bool = True,
) -> ChanceTestResult:
    """Test whether a model scores better than it does on permuted targets.

    The whole estimator, with its preprocessing and any search, is fitted again on
    every split for each permutation. The null hypothesis is that the features and the
    targets are independent. Read more in :doc:`/learning`.

    Parameters
    ----------
    estimator : estimator
        A classifier, a regressor, a pipeline or a search. It is cloned for each fit.
    X : array-like, sparse matrix or data frame of shape (n_samples, ...)
        Whatever the estimator takes.
    y : array-like of shape (n_samples,) or (n_samples, n_outputs)
        The targets.
    n_permutations : int, default=999
        The smallest possible p-value is ``1 / (n_permutations + 1)``.
    scoring : str, callable or None, default="error"
        One metric, as for :class:`ErrorEstimator`.
    cv : int, splitter, iterable of index pairs or None, default=None
        The splits. None is 5 shuffled folds: stratified for a classifier, and no group
        is split. Time-ordered splits and the bootstrap are refused.
    groups : array-like of shape (n_samples,), default=None
        If each group has one target, as a patient has one diagnosis, the targets move
        between whole groups of similar size. Otherwise they move within each group.
    sample_weight : array-like of shape (n_samples,), default=None
        Row weights, for both fitting and scoring. A row's weight moves with its target,
        to a row of similar weight.
    params : dict, default=None
        Passed to the estimator's `fit`, or routed if metadata routing is on.
    pos_label : int, float, bool or str, default=None
        The positive class, for a metric that has one.
    stop_above : float, default=None
        A significance level, such as 0.05. Stop as soon as the p-value is sure to end
        above it. The verdict at that level is the same, and the p-value stays valid.
    checkpoint : str or path-like, default=None
        A folder in which each fit's predictions are saved, so that the same call
        resumes an interrupted run; see :ref:`checkpoints`.
    n_jobs : int, default=None
        The number of joblib workers. It does not change the numbers.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the splits, the permutations, and estimators left unseeded.
    verbose : int, default=0
        Above 0, always show progress; False, never. See :ref:`progress`.
    shortcuts : bool, default=True
        Compute a refit's predictions without refitting, where the model allows it.

    Returns
    -------
    ChanceTestResult

    References
    ----------
    M. Ojala and G. C. Garriga (2010). Permutation tests for studying classifier
    performance. Journal of Machine Learning Research 11, 1833-1863.

    J. Besag and P. Clifford (1991). Sequential Monte Carlo p-values. Biometrika 78(2),
    301-304.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn_evalkit import chance_test
    >>> chance_test(GaussianNB(), *load_iris(return_X_y=True), random_state=0)
    GaussianNB against chance, by error (lower is better)
      estimate   0.04
      by chance  0.6663, with 95% from 0.58 to 0.76
      p-value    0.001 (one-sided)
      method     999 permutations of the targets between rows
      splits     1 repeat of 5 folds
    """
    n_permutations = check_count("n_permutations", n_permutations)
    enough = math.inf
    if stop_above is not None:
        level = check_fraction("stop_above", stop_above)
        enough = max(math.floor(level * (n_permutations + 1) + 1e-9), 1)
    if (n_models := len(named_estimators(estimator))) > 1:
        raise ValueError(
            f"chance_test takes one model, got {n_models}. Call it once for each."
        )
    data, (model,) = prepare(
        estimator,
        X,
        y,
        scoring=scoring,
        groups=groups,
        sample_weight=sample_weight,
        params=params,
        pos_label=pos_label,
    )
    metric = only_metric(model.metrics).as_reported()
    store, seed = open_checkpoint(checkpoint, random_state)
    plan = make_plan(data, cv, seed, default=AutoFolds(5, 1), metrics=[metric])
    _refuse_time(plan)
    check_scorable("chance_test", plan, metric)
    options = {"n_jobs": n_jobs, "shortcuts": shortcuts, "checkpoint": store}
    permutations = Permutations(Job(data, model, plan, seed), cv, options)

    (record,) = run([permutations.job], **options)
    real = HeldOutScore.of(record, metric)
    # Scores that differ only by rounding are ties, which count against the model.
    bar = metric.signed_score(real.value) - 1e-12 * abs(real.value)
    step = min(
        permutations.per_job, n_permutations if stop_above is None else _STOPPING_STEP
    )
    null_scores, n_as_good = [], 0
    with progress_bar(n_permutations, "permutation", verbose) as advance:
        for permuted in permutations.records(n_permutations, step):
            null_scores.append(_scored_like(real, permuted))
            n_as_good += not metric.signed_score(null_scores[-1]) < bar
            advance(1)
            if n_as_good >= enough:
                break

    shuffler, notes = permutations.shuffler, list(notes_on(record))
    if stop_above is not None and len(null_scores) < n_permutations:
        notes.append(
            learning.stopped_early(len(null_scores), n_permutations, stop_above)
        )
    if 1 / (n_permutations + 1) > 0.05:
        notes.append(learning.few_permutations(n_permutations))
    if shuffler.within_groups:
        notes.append(learning.tested_within_groups())
    if shuffler.shifts:
        notes.append(learning.targets_are_shifted())
    warn_of(notes)
    kind = "cyclic shift" if shuffler.shifts else "permutation"
    return ChanceTestResult(
        estimate=real.value,
        pvalue=(1 + n_as_good) / (1 + len(null_scores)),
        null_scores=np.array(null_scores),
        model=model.name,
        **metric.result_fields,
        permuted=shuffler.describe(),
        plan=plan.describe(),
        notes=tuple(notes),
        _rearrangement=kind,
    )


def _refuse_time(plan: Plan) -> None:
    if plan.design.ordered:
        raise ValueError(
            f"chance_test cannot take time-ordered splits ({plan.describe()}): two "
            "unrelated series that both drift would beat every permutation. Compare "
            "the model with a naive forecast instead, by PairedModelTest. If groups "
            "holds dates that only label batches, pass cv=GroupKFold()."
        )


def _scored_like(real: HeldOutScore, permuted: PredictionRecord) -> float:
    """A permutation's score, averaged as the real one is; NaN where it is undefined."""
    # What a metric says of permuted targets tells nothing of the user's data.
    with capture_warnings():
        try:
            metric = permuted.metrics[0].as_reported()
            return replace(real, record=permuted, metric=metric).value
        except ValueError:
            return math.nan
