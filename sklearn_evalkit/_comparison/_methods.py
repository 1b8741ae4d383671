"""The table of tests.

Methods with an equal `default_plan` draw equal plans from one seed, and can share fits.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from .. import stats
from .._predictions import Metric, require_poolable
from .._splits import (
    AutoFolds,
    Dataset,
    DefaultPlan,
    Folds,
    Forward,
    Holdouts,
    Plan,
    halves_plan,
    make_plan,
    require_scorable_splits,
)
from .._uncertainty import should_pool, unscorable
from .._utils._validation import check_fraction, check_option
from ..stats._samples import check_size
from ..stats._test_result import HypothesisTestResult, check_alternative
from ..stats._two_models._resampled_tests import with_signed_ranks
from ._forecasts import check_diebold_mariano, diebold_mariano
from ._holdout import (
    bootstrap,
    check_delong,
    check_mcnemar,
    check_resampled,
    delong,
    mcnemar,
    permutation,
)
from ._scores import Pair


@dataclass(frozen=True)
class Splits:
    """The plans that a test is valid for, and how to say so."""

    needs: str
    example: str
    accepts: Callable[[Plan], bool]


_KFOLD = Splits("k-fold cross-validation", "None", lambda plan: plan.is_kfold)
_ANY_FOLDS = Splits(_KFOLD.needs, _KFOLD.example, lambda plan: plan.design.partitions)
_HOLDOUTS = Splits(
    "at least 2 random splits",
    "ShuffleSplit(15, test_size=0.1)",
    lambda plan: plan.is_holdout and len(plan) > 1,
)
_RESAMPLED = Splits(
    "k-fold cross-validation or at least 2 random splits",
    "RepeatedKFold()",
    lambda plan: _KFOLD.accepts(plan) or _HOLDOUTS.accepts(plan),
)
_ANY_KNOWN = Splits(
    "splits of a known design", "None", lambda plan: plan.design.variance is not None
)
SCORED_ALONE = Splits(
    _RESAMPLED.needs,
    _RESAMPLED.example,
    lambda plan: (
        _RESAMPLED.accepts(plan) or (plan.design.ordered and _ANY_KNOWN.accepts(plan))
    ),
)
_IN_TIME = Splits(
    "splits that go forward in time", "ForwardCV()", lambda plan: plan.times is not None
)
_FIVE_BY_TWO = Splits(
    "5 repeats of 2 folds",
    "FiveByTwoCV()",
    lambda plan: _KFOLD.accepts(plan) and (len(plan), plan.n_folds) == (10, 2),
)
_ONE_HOLDOUT = Splits(
    "a single holdout split",
    "[(train, test)]",
    lambda plan: plan.is_holdout and len(plan) == 1,
)


@dataclass(frozen=True, eq=False, repr=False)
class Method:
    """One test. ``formula(pair, alternative=, confidence_level=)`` runs it.

    Without a formula it is the default, and the design's variance estimator decides.
    `scoring` replaces ``scoring=None``, and `check_metric` refuses what the test cannot
    take. `leaning` is the sign of the test's own evidence, where that is not the mean
    difference. A significant verdict of a `cross_checked` test is set against the
    conservative t. An `uncorrected` test warns that it rejects too often.
    """

    name: str
    label: str
    default_plan: DefaultPlan
    splits: Splits
    formula: Callable[..., HypothesisTestResult] | None
    uses_halves: bool = False
    needs_every_split: bool = False
    one_sided: bool = True
    scoring: str | None = None
    check_metric: Callable[[Metric, Plan], None] | None = None
    leaning: Callable[[HypothesisTestResult], Any] = attrgetter("difference")
    cross_checked: bool = False
    uncorrected: bool = False

    @property
    def is_default(self) -> bool:
        return self.formula is None

    @property
    def is_t_on_scores(self) -> bool:
        """Whether, given only scores, its standard error is a multiple of their SD."""
        return self.formula in (None, _corrected_t, _conservative_t, _plain_t)

    @property
    def is_in_time(self) -> bool:
        return self.splits is _IN_TIME

    @property
    def on_one_holdout(self) -> bool:
        return self.splits is _ONE_HOLDOUT

    def check_options(
        self,
        alternative: str,
        alpha: float,
        rope: float | None,
        margin: float | None = None,
    ) -> None:
        """Refuse options that are invalid, or that this test does not have."""
        check_alternative(alternative)
        check_fraction("alpha", alpha)
        if alternative != "two-sided" and not self.one_sided:
            raise ValueError(
                f'method="{self.name}" squares the differences, so it has no '
                f'alternative="{alternative}". Use alternative="two-sided", or '
                'method="5x2cv_t".'
            )
        if margin is not None:
            check_size("margin", margin)
        if rope is not None:
            check_size("rope", rope, allow_zero=True)
            if self.on_one_holdout:
                raise ValueError(
                    f'rope needs scores on several splits, but method="{self.name}" '
                    'uses one. Leave rope=None, or choose method="auto".'
                )

    def check_design(self, plan: Plan) -> None:
        """Refuse a plan that the test is not valid for."""
        if self.splits.accepts(plan):
            return
        others = (m for m in METHODS.values() if m.name != self.name)
        other = next((m for m in others if m.splits.accepts(plan)), None)
        choice = f' or choose method="{other.name}"' if other else ""
        fix = " ".join((*plan.notes, f"Pass cv={self.splits.example}{choice}."))
        raise plan.refusal(f'method="{self.name}" needs {self.splits.needs}', fix)

    def plans(
        self, cv: Any, data: Dataset, metrics: Sequence[Metric], seed: int
    ) -> list[Plan]:
        """The plans to fit every model on, once all that can be refused has been."""
        plan = make_plan(
            data, cv, seed, default=self.default_plan, metrics=metrics
        ).without_copies()
        self.check_plan(plan, data, metrics)
        if self.uses_halves:
            return [plan, halves_plan(data, plan, metrics, seed, n_splits=len(plan))]
        return [plan]

    def check_plan(self, plan: Plan, data: Dataset, metrics: Sequence[Metric]) -> None:
        """Refuse a plan or a metric; for plans that were drawn for another method."""
        self.check_design(plan)
        if self.check_metric is not None:
            for metric in metrics:
                self.check_metric(metric, plan)
        for metric in metrics:
            if self.is_default and should_pool(plan, metric):
                require_poolable(plan, metric)
            elif not plan.design.resamples or unscorable(plan, metric).all():
                require_scorable_splits(plan, data, [metric])


def _corrected_t(pair: Pair, **options: Any) -> HypothesisTestResult:
    return stats.corrected_ttest(pair.differences, **pair.sizes, **options)


def _conservative_t(pair: Pair, **options: Any) -> HypothesisTestResult:
    n_folds = pair.plan.n_folds
    return stats.conservative_ttest(pair.differences, n_folds=n_folds, **options)


def _conservative_z(pair: Pair, **options: Any) -> HypothesisTestResult:
    return stats.conservative_ztest(pair.differences, pair.half_differences, **options)


def _five_by_two_t(pair: Pair, **options: Any) -> HypothesisTestResult:
    return stats.five_by_two_ttest(pair.by_repeat, **options)


def _five_by_two_f(
    pair: Pair, *, alternative: str, confidence_level: float
) -> HypothesisTestResult:
    return stats.five_by_two_ftest(pair.by_repeat, confidence_level=confidence_level)


def _sorted_runs_t(pair: Pair, **options: Any) -> HypothesisTestResult:
    return stats.sorted_runs_test(pair.by_repeat, **options)


def _sorted_runs_wilcoxon(pair: Pair, **options: Any) -> HypothesisTestResult:
    return stats.sorted_runs_test(pair.by_repeat, method="wilcoxon", **options)


def _plain_t(pair: Pair, **options: Any) -> HypothesisTestResult:
    return stats.paired_ttest(pair.differences, **options)


def _plain_wilcoxon(pair: Pair, **options: Any) -> HypothesisTestResult:
    return with_signed_ranks("Wilcoxon", _plain_t(pair, **options), pair.differences)


_TEN_BY_TEN, _ONE_THIRD = Folds(10, 10), Holdouts(1 / 3, 1)
_BY_RANKS = attrgetter("effect_size")

METHODS = {
    method.name: method
    for method in [
        Method("auto", "", AutoFolds(), _ANY_KNOWN, None, cross_checked=True),
        Method("adaptive_t", "", AutoFolds(), _RESAMPLED, None, cross_checked=True),
        Method(
            "corrected_t",
            "corrected t",
            _TEN_BY_TEN,
            _RESAMPLED,
            _corrected_t,
            cross_checked=True,
        ),
        Method(
            "corrected_resampled_t",
            "corrected resampled t",
            Holdouts(0.1, 100),
            _RESAMPLED,
            _corrected_t,
            cross_checked=True,
        ),
        Method(
            "conservative_t", "conservative t", _TEN_BY_TEN, _KFOLD, _conservative_t
        ),
        Method(
            "conservative_z",
            "conservative Z",
            Holdouts(0.1, 15),
            _HOLDOUTS,
            _conservative_z,
            uses_halves=True,
            needs_every_split=True,
        ),
        Method(
            "5x2cv_t",
            "5x2cv t",
            Folds(2, 5),
            _FIVE_BY_TWO,
            _five_by_two_t,
            needs_every_split=True,
            leaning=attrgetter("statistic"),
        ),
        Method(
            "5x2cv_f",
            "combined 5x2cv F",
            Folds(2, 5),
            _FIVE_BY_TWO,
            _five_by_two_f,
            needs_every_split=True,
            one_sided=False,
        ),
        Method(
            "sorted_runs_t",
            "sorted runs t",
            _TEN_BY_TEN,
            _KFOLD,
            _sorted_runs_t,
            needs_every_split=True,
            cross_checked=True,
        ),
        Method(
            "sorted_runs_wilcoxon",
            "sorted runs Wilcoxon",
            _TEN_BY_TEN,
            _KFOLD,
            _sorted_runs_wilcoxon,
            needs_every_split=True,
            leaning=_BY_RANKS,
            cross_checked=True,
        ),
        Method(
            "kfold_t",
            "uncorrected k-fold t",
            Folds(10, 1),
            _ANY_FOLDS,
            _plain_t,
            uncorrected=True,
        ),
        Method(
            "resampled_t",
            "uncorrected resampled t",
            Holdouts(1 / 3, 30),
            _RESAMPLED,
            _plain_t,
            uncorrected=True,
        ),
        Method(
            "wilcoxon",
            "uncorrected Wilcoxon",
            Folds(10, 1),
            _RESAMPLED,
            _plain_wilcoxon,
            leaning=_BY_RANKS,
            uncorrected=True,
        ),
        Method(
            "mcnemar",
            "McNemar",
            _ONE_THIRD,
            _ONE_HOLDOUT,
            mcnemar,
            scoring="accuracy",
            check_metric=check_mcnemar,
        ),
        Method(
            "delong",
            "DeLong",
            _ONE_THIRD,
            _ONE_HOLDOUT,
            delong,
            scoring="roc_auc",
            check_metric=check_delong,
        ),
        Method(
            "bootstrap",
            "paired bootstrap",
            _ONE_THIRD,
            _ONE_HOLDOUT,
            bootstrap,
            check_metric=check_resampled,
        ),
        Method(
            "permutation",
            "permutation test",
            _ONE_THIRD,
            _ONE_HOLDOUT,
            permutation,
            check_metric=check_resampled,
        ),
        Method(
            "diebold_mariano",
            "Diebold-Mariano test",
            Forward(),
            _IN_TIME,
            diebold_mariano,
            scoring="error",
            check_metric=check_diebold_mariano,
        ),
    ]
}


def get_method(name: Any) -> Method:
    """The test of this name; any other is refused with the list of names."""
    check_option("method", name, METHODS)
    return METHODS[name]
