"""Would more data help? The score against the size of the training set."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._fit import Job, open_checkpoint, prepare, run
from .._notes import gather_notes, noting_warnings, warn_of
from .._notes.learning import training_scores_are_sums
from .._predictions._holder import notes_on
from .._predictions._scoring import only_metric
from .._splits import AutoFolds, make_plan
from .._uncertainty import Estimate, HeldOutScore, Transform
from .._utils._result import MetricResult, format_level, format_number
from .._utils._validation import check_fraction
from .._utils._warnings import capture_warnings
from ..plot import LearningCurveDisplay
from ._risks import format_ends
from ._scoring import check_scorable
from ._training_sets import growing_plans


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LearningCurveResult(MetricResult):
    """The outcome of :func:`learning_curve`.

    Given a dict of models, each attribute from `estimates` to `still_gaining` has a
    first axis more, which follows `models`.

    Attributes
    ----------
    train_sizes : ndarray of shape (n_sizes,)
        The mean number of training rows at each step.
    estimates : ndarray of shape (n_sizes,)
        The held-out scores.
    confidence_intervals : ndarray of shape (n_sizes, 2)
        Their intervals; NaN where there is none.
    train_scores : ndarray of shape (n_sizes,)
        The mean scores on the training rows.
    gain : float
        How much better the last size scored than the one before; NaN for one size.
    gain_interval : ndarray of shape (2,)
        Its interval, from the paired predictions.
    pvalue : float
        The two-sided p-value of no gain.
    still_gaining : bool
        Whether `gain_interval` lies above zero. False does not show that more data
        would not help: the interval says how much it might.
    models : tuple of str
        The models' names.
    metric : str
        The metric's name.
    greater_is_better : bool or None
        Its direction; None if it is best at a target value.
    confidence_level : float
        The level of the intervals.
    plan : str
        The splits, in words.
    notes : tuple of str
        What to keep in mind when reading the numbers.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> from sklearn_evalkit import learning_curve
    >>> curve = learning_curve(Ridge(), *load_diabetes(return_X_y=True), random_state=0)
    >>> curve.train_sizes, curve.still_gaining
    (array([ 44,  88, 176, 354]), True)
    """

    train_sizes: np.ndarray
    estimates: np.ndarray
    confidence_intervals: np.ndarray
    train_scores: np.ndarray
    gain: Any
    gain_interval: np.ndarray
    pvalue: Any
    still_gaining: Any
    models: tuple[str, ...]
    confidence_level: float
    plan: str

    def plot(self, ax: Any = None) -> LearningCurveDisplay:
        """Draw each model's held-out and training scores against the size.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        LearningCurveDisplay
        """
        return LearningCurveDisplay(
            train_sizes=self.train_sizes,
            models=self.models,
            estimates=self.estimates,
            confidence_intervals=self.confidence_intervals,
            train_scores=self.train_scores,
            metric=self._metric_label,
            interval_label=self._interval_label,
        ).plot(ax)

    @property
    def _interval_label(self) -> str:
        return f"{format_level(self.confidence_level)} CI"

    def _title(self) -> str:
        return f"Learning curve of {self._metric_label}, on {self.plan}"

    def _facts(self) -> list[tuple[str, str]]:
        if len(self.train_sizes) < 2:
            return []
        step = "from {:,} to {:,} rows".format(*self.train_sizes[-2:])
        steps = self.gain, self.pvalue, self.still_gaining, *self.gain_interval.T
        facts = []
        for model, gain, pvalue, gains, *ends in zip(
            self.models, *map(np.atleast_1d, steps), strict=True
        ):
            verdict = "still gaining" if gains else "no clear gain"
            verdict = "untested gain" if np.isnan(pvalue) else verdict
            text = f"{verdict} {step}: {format_number(gain)}"
            if not np.isnan(pvalue):
                text += f", {self._interval_label} {format_ends(*ends)}"
            if ends[0] == ends[1]:
                text = f"the same score {step}, which does not rule out a gain"
            facts.append((model, text))
        return facts

    def _table(self) -> list[list[str]]:
        return [["model", "rows", "held out", self._interval_label, "training"]] + [
            [
                model,
                f"{size:,}",
                format_number(held),
                format_ends(*ends),
                format_number(own),
            ]
            for model, size, held, *ends, own in zip(
                *self._columns().values(), strict=True
            )
        ]

    def _columns(self) -> dict[str, Any]:
        return {
            "model": np.repeat(self.models, len(self.train_sizes)).tolist(),
            "train_size": np.tile(self.train_sizes, len(self.models)),
            "estimate": self.estimates.ravel(),
            "ci_low": self.confidence_intervals[..., 0].ravel(),
            "ci_high": self.confidence_intervals[..., 1].ravel(),
            "train_score": self.train_scores.ravel(),
        }


@noting_warnings
def learning_curve(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    train_sizes: Any = None,
    scoring: Any = "error",
    cv: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    params: Mapping[str, Any] | None = None,
    pos_label: Any = None,
    estimand: str = "auto",
    confidence_level: float = 0.95,
    checkpoint: str | os.PathLike | None = None,
    n_jobs: int | None = None,
    random_state: Any = None,
    verbose: int = 0,
    shortcuts: bool = True,
) -> LearningCurveResult:
    """Estimate the score at each training size, and test whether it still improves.

    Within each split, the training sets are nested, stratified for a classifier and
    made of whole groups. On time-ordered splits they are the latest times. Every size
    and model is tested on the same rows. Read more in :doc:`/learning`.

    Parameters
    ----------
    estimator : estimator or dict of str to estimator
        One model, or several by name. They are cloned for each fit.
    X : array-like, sparse matrix or data frame of shape (n_samples, ...)
        Whatever the estimators take.
    y : array-like of shape (n_samples,) or (n_samples, n_outputs)
        The targets.
    train_sizes : array-like of int or of float, default=None
        Numbers of rows, or shares of the smallest training set. With groups, each is
        met as nearly as whole groups allow. By default 1/8, 1/4, 1/2 and all, less any
        that is too small for the rarest class.
    scoring : str, callable or None, default="error"
        One metric, as for :class:`ErrorEstimator`.
    cv : int, splitter, iterable of index pairs or None, default=None
        The splits. None is 5 repeats of 5 folds, or fewer repeats on large data; see
        :ref:`default_splits`.
    groups : array-like of shape (n_samples,), default=None
        Rows with the same label stay together. For :class:`ForwardCV`, the times.
    sample_weight : array-like of shape (n_samples,), default=None
        Row weights, for both fitting and scoring.
    params : dict, default=None
        Passed to each estimator's `fit`, or routed if metadata routing is on.
    pos_label : int, float, bool or str, default=None
        The positive class, for a metric that has one.
    estimand : {"auto", "rows", "groups"}, default="auto"
        With groups, whether each row or each group counts once.
    confidence_level : float, default=0.95
        The level of the intervals.
    checkpoint : str or path-like, default=None
        A folder in which each fit's predictions are saved, so that the same call
        resumes an interrupted run; see :ref:`checkpoints`.
    n_jobs : int, default=None
        The number of joblib workers. It does not change the numbers.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the splits, the training sets, and estimators left unseeded.
    verbose : int, default=0
        Above 0, always show progress; False, never. See :ref:`progress`.
    shortcuts : bool, default=True
        Compute a refit's predictions without refitting, where the model allows it.

    Returns
    -------
    LearningCurveResult

    References
    ----------
    T. Viering and M. Loog (2023). The shape of learning curves: a review. IEEE
    Transactions on Pattern Analysis and Machine Intelligence 45(6), 7799-7819.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> from sklearn_evalkit import learning_curve
    >>> learning_curve(Ridge(), *load_diabetes(return_X_y=True), random_state=0)
    Learning curve of error (lower is better), on 5 repeats of 5 folds
      Ridge  still gaining from 176 to 354 rows: 410.3, 95% CI [284.9, 535.7]
      model  rows  held out  95% CI        training
      Ridge  44    4955      [4356, 5642]  4592
      Ridge  88    4329      [3803, 4930]  4107
      Ridge  176   3834      [3348, 4391]  3700
      Ridge  354   3424      [2980, 3931]  3343
    """
    level = check_fraction("confidence_level", confidence_level)
    data, models = prepare(
        estimator,
        X,
        y,
        scoring=scoring,
        groups=groups,
        sample_weight=sample_weight,
        params=params,
        pos_label=pos_label,
        estimand=estimand,
    )
    metrics = [only_metric(model.metrics).as_reported() for model in models]
    store, seed = open_checkpoint(checkpoint, random_state)
    plan = make_plan(data, cv, seed, default=AutoFolds(5, 5), metrics=metrics[:1])
    check_scorable("learning_curve", plan, metrics[0])
    plans = growing_plans(plan, data, train_sizes, seed)
    records = run(
        [Job(data, model, p, seed, all_rows=True) for model in models for p in plans],
        n_jobs=n_jobs,
        verbose=verbose,
        shortcuts=shortcuts,
        checkpoint=store,
    )

    curves = []
    by_size: dict[str, list[str]] = {}
    for position, metric in enumerate(metrics):
        own = records[position * len(plans) :][: len(plans)]
        scores = [HeldOutScore.of(record, metric, seed=seed) for record in own]
        points, step = [score.infer(seed) for score in scores], _last_step(scores)
        curves.append(_curve(scores, points, step, level))
        for sized, point in zip([*plans, plans[-1]], [*points, step], strict=True):
            size = f"{round(sized.train_sizes.mean())} training rows"
            by_size.setdefault(size, []).extend(point.notes)
    notes = (*gather_notes(by_size), *notes_on(*records))
    if metrics[0].grows_with_rows:
        notes += (training_scores_are_sums(metrics[0].name),)
    warn_of(notes)
    fields = curves[0]
    if isinstance(estimator, Mapping):
        fields = {key: np.array([curve[key] for curve in curves]) for key in fields}
    return LearningCurveResult(
        **metrics[0].result_fields,
        **fields,
        train_sizes=np.array([round(p.train_sizes.mean()) for p in plans]),
        models=tuple(model.name for model in models),
        confidence_level=level,
        plan=plan.describe(),
        notes=notes,
    )


def _last_step(scores: list[HeldOutScore]) -> Estimate:
    """The gain from the last size but one to the last; positive is better."""
    if len(scores) < 2:
        return Estimate()
    before, last = scores[-2:]
    gain = last.minus(before) if last.metric.greater_is_better else before.minus(last)
    if last.metric.counts_events or not gain.standard_error > 0:
        return gain
    # A difference's shape allows for two learners that came out alike by chance. Here
    # one learner is refitted, and the standard error already holds what that moves.
    return replace(gain, transform=Transform(), floors=())


def _curve(
    scores: list[HeldOutScore], points: list[Estimate], step: Estimate, level: float
) -> dict[str, Any]:
    """One model's fields of the result."""
    intervals = np.array([p.interval(level) or (np.nan,) * 2 for p in (*points, step)])
    with capture_warnings():  # a model that fits its rows perfectly is no surprise
        on_training = [s.record.split_scores(s.metric, on="train") for s in scores]
    return {
        "estimates": np.array([score.value for score in scores]),
        "confidence_intervals": intervals[:-1],
        "train_scores": np.mean(on_training, axis=1),
        "gain": float(step.estimate),
        "gain_interval": intervals[-1],
        "pvalue": step.pvalue(),
        "still_gaining": bool(intervals[-1, 0] > 0),
    }
