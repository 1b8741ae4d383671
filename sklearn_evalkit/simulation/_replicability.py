"""Does the verdict of one real comparison depend on the seed?"""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import clone

from .._comparison import PairedModelTest
from .._fit import map_tasks, progress_bar
from .._notes import simulation as say
from .._notes import warn_of
from .._utils._result import MetricResult, format_number
from .._utils._validation import check_count, draw_seed
from ..plot import AuditDisplay

_VERDICTS = {"a": "a wins", "b": "b wins", None: "no winner"}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ReplicabilityResult(MetricResult):
    """What :func:`audit_replicability` found.

    Attributes
    ----------
    winner : {"a", "b"} or None
        The most frequent verdict. If verdicts tie, it is None.
    agreement : float
        The share of runs with the most frequent verdict.
    replicability : float
        The share of pairs of runs with the same verdict.
    winners : tuple of {"a", "b"} or None
        Each run's verdict.
    pvalues : ndarray of shape (n_runs,)
        Each run's p-value.
    differences : ndarray of shape (n_runs,)
        Each run's a − b.
    seeds : ndarray of shape (n_runs,)
        The `random_state` that reproduces each run.
    method : str
        The test.
    metric : str
        The metric.
    greater_is_better : bool or None
        Its direction; None if it is best at `target`.
    pos_label : object or None
        The positive class, if the metric has one.
    target : float or None
        The value at which the metric is best, if it has no direction.
    notes : tuple of str
        What to keep in mind when reading the numbers.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn_evalkit import PairedModelTest
    >>> from sklearn_evalkit.simulation import audit_replicability
    >>> test = PairedModelTest(GaussianNB(), DummyClassifier(), method="mcnemar")
    >>> X, y = load_iris(return_X_y=True)
    >>> audit_replicability(test, X, y, n_runs=3, random_state=0).winners
    ('a', 'a', 'a')
    """

    winner: str | None
    agreement: float
    replicability: float
    winners: tuple[str | None, ...]
    pvalues: np.ndarray
    differences: np.ndarray
    seeds: np.ndarray
    method: str

    def plot(self, ax: Any = None) -> AuditDisplay:
        """Draw the share of runs with each verdict.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        AuditDisplay
        """
        n_runs = len(self.winners)
        shares = np.array([[self.winners.count(v) for v in _VERDICTS]]) / n_runs
        return AuditDisplay(
            labels=list(_VERDICTS.values()),
            names=[self.method],
            values=shares,
            standard_errors=np.sqrt(shares * (1 - shares) / (n_runs - 1)),
            bounds=(0, 1),
            value_label=f"Share of {n_runs} runs",
            row_label="Verdict",
        ).plot(ax)

    def _title(self) -> str:
        return f"Replicability of {self.method} on {self._metric_label}"

    def _facts(self) -> list[tuple[str, str]]:
        def extent(values: np.ndarray) -> str:
            return f"{format_number(values.min())} to {format_number(values.max())}"

        counts = Counter(self.winners).most_common()
        verdicts = ", ".join(f"{_VERDICTS[key]} in {count}" for key, count in counts)
        return [
            ("verdicts", f"{verdicts} of {len(self.winners)} runs"),
            ("replicability", f"{self.replicability:.0%} of pairs of runs agree"),
            ("p-value", extent(self.pvalues)),
            ("a - b", extent(self.differences)),
        ]

    def _columns(self) -> dict[str, Any]:
        return {
            "seed": self.seeds,
            "winner": self.winners,
            "pvalue": self.pvalues,
            "difference": self.differences,
        }


def audit_replicability(
    test: PairedModelTest,
    X: Any,
    y: Any,
    *,
    n_runs: int = 20,
    n_jobs: int | None = None,
    random_state: Any = None,
    verbose: int = 0,
    **params: Any,
) -> ReplicabilityResult:
    """Repeat one comparison with new seeds, and count how often the verdict agrees.

    Agreement shows that the verdict is no accident of the splits. It does not show
    that the verdict is right: every run sees the same rows.

    Parameters
    ----------
    test : PairedModelTest
        The comparison, which is cloned. Its `random_state` is replaced in each run. Of
        several metrics, the first is used.
    X : array-like, sparse matrix or data frame of shape (n_samples, ...)
        The features.
    y : array-like of shape (n_samples,) or (n_samples, n_outputs)
        The target.
    n_runs : int, default=20
        The number of runs.
    n_jobs : int, default=None
        The number of joblib workers. The result does not depend on it.
    random_state : int, RandomState, Generator or None, default=None
        Draws the seeds.
    verbose : int, default=0
        Above 0, always show progress; False, never. See :ref:`progress`.
    **params
        Passed to the test's `fit`, such as `groups` and `sample_weight`.

    Returns
    -------
    ReplicabilityResult

    References
    ----------
    R. R. Bouckaert and E. Frank (2004). Evaluating the replicability of significance
    tests for comparing learning algorithms. PAKDD 2004, 3-12.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from sklearn_evalkit import PairedModelTest
    >>> from sklearn_evalkit.simulation import audit_replicability
    >>> test = PairedModelTest(GaussianNB(), KNeighborsClassifier())
    >>> X, y = load_wine(return_X_y=True)
    >>> audit_replicability(test, X, y, n_runs=5, random_state=0)
    Replicability of adaptive_t on accuracy (higher is better)
      verdicts       a wins in 5 of 5 runs
      replicability  100% of pairs of runs agree
      p-value        ... to ...
      a - b          0.2... to 0.2...
    """
    if not isinstance(test, PairedModelTest):
        raise TypeError(
            f"test must be a PairedModelTest, got {type(test).__name__}. Pass "
            "PairedModelTest(estimator_a, estimator_b)."
        )
    check_count("n_runs", n_runs, minimum=2)
    seeds = np.random.default_rng(draw_seed(random_state)).integers(2**31, size=n_runs)
    tasks = [(test, seed, X, y, params) for seed in seeds.tolist()]
    by_method = {}
    with progress_bar(n_runs, "run", verbose) as advance:
        for index, outcome in map_tasks(_run_once, tasks, n_jobs):
            by_method[index] = outcome
            advance(1)
    runs, splits = zip(*(by_method[index] for index in range(n_runs)), strict=True)

    notes: tuple[str, ...] = ()
    if all(np.isnan(run.pvalue) for run in runs):
        notes = (say.no_run_has_a_pvalue(),)
    elif all(np.array_equal(splits[0], other) for other in splits):
        notes = (say.runs_share_their_splits(),)
    warn_of(notes)
    winners = tuple(run.winner for run in runs)
    counts = Counter(winners)
    most = max(counts.values())
    leaders = [verdict for verdict, count in counts.items() if count == most]
    n_agreeing = sum(count * (count - 1) for count in counts.values())
    return ReplicabilityResult(
        winner=leaders[0] if len(leaders) == 1 else None,
        agreement=most / n_runs,
        replicability=n_agreeing / (n_runs * (n_runs - 1)),
        winners=winners,
        pvalues=np.array([run.pvalue for run in runs]),
        differences=np.array([run.difference for run in runs]),
        seeds=seeds,
        method=runs[0].method,
        metric=runs[0].metric,
        greater_is_better=runs[0].greater_is_better,
        pos_label=runs[0].pos_label,
        target=runs[0].target,
        notes=notes,
    )


def _run_once(
    test: PairedModelTest, seed: int, X: Any, y: Any, params: dict[str, Any]
) -> tuple[Any, np.ndarray]:
    """The result, and the rows of the first test set."""
    test = clone(test).set_params(random_state=seed, verbose=0).fit(X, y, **params)
    return test.result_, test.record_["a"].plan.test(0)
