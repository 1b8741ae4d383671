import json
import warnings
from functools import partial

import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import ndtr
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from sklearn_evalkit import PairedModelTest
from sklearn_evalkit._comparison._methods import METHODS
from sklearn_evalkit.exceptions import ReliabilityWarning
from sklearn_evalkit.simulation import GaussianClasses, audit_replicability, audit_test

from .common import Sign

SOURCE = GaussianClasses()
audit = partial(
    audit_test, source=SOURCE, n_samples=40, n_datasets=3, n_test=500, random_state=0
)


def paired_test(a, b, X, y, scoring, random_state, **options):
    test = PairedModelTest(a, b, scoring=scoring, random_state=random_state, **options)
    return test.fit(X, y).result_


def coin(a, b, X, y, random_state):
    return np.random.default_rng(random_state).random()


def test_shared_fits_give_the_pvalues_of_each_test_alone():
    methods = {name: name for name in METHODS if name != "delong"}
    methods["custom"] = {"cv": KFold(4), "alternative": "less"}
    alone = {
        f"{name} alone": partial(
            paired_test, **(entry if isinstance(entry, dict) else {"method": entry})
        )
        for name, entry in methods.items()
    }
    result = audit(
        GaussianNB(),
        KNeighborsClassifier(1),
        source=GaussianClasses(n_features=30, distance=3),
        method=methods | alone,
        null=None,
        n_runs=1,
    )
    assert_allclose(*np.split(result.pvalues, 2))
    assert len(np.unique(result.pvalues)) > 20
    assert_array_equal(*np.split(result.warning_rate, 2))
    warning = {m for m, w in zip(methods, result.warning_rate, strict=False) if w == 1}
    assert warning == {"kfold_t", "resampled_t", "wilcoxon"}


def test_a_function_meets_the_same_null_and_metrics():
    methods = {"ours": "5x2cv_f", "yours": partial(paired_test, method="5x2cv_f")}
    results = audit(Sign(), method=methods, scoring=["error", "mse"], n_runs=1)
    assert list(results) == ["error", "mse"]
    assert_allclose(*results["error"].null_pvalues)
    assert np.ptp(results["error"].null_pvalues) > 0


def test_methods_with_the_same_splits_share_their_fits():
    Sign.n_fits = 0
    audit(Sign(), method=["5x2cv_t", "5x2cv_f"], n_runs=1)
    assert Sign.n_fits == 3 * 2 * 10


def test_the_rates_of_a_coin_are_known():
    result = audit(Sign(), Sign(1), method=coin, alpha=0.3, n_datasets=150, n_test=200)
    assert abs(result.type_i_error - 0.3) < 3 * result.type_i_error_se
    assert abs(result.type_ii_error - 0.7) < 3 * result.type_ii_error_se
    assert abs(result.replicability - 0.58) < 3 * result.replicability_se
    rate = (result.null_pvalues[0] <= 0.3).mean(axis=1).max()
    assert result.type_i_error == pytest.approx([rate])
    assert result.type_i_error_se == pytest.approx([np.sqrt(rate * (1 - rate) / 149)])
    gap = ndtr(1) - ndtr(1 / np.sqrt(5))
    assert abs(result.true_difference - gap) < 3 * result.true_difference_se


def test_a_rate_of_zero_is_not_called_certain():
    result = audit(Sign(), method={"never": lambda a, b, X, y: 1.0}, n_datasets=10)
    assert (result.type_i_error, result.type_i_error_se) == (0, 0.1)
    assert result.type_ii_error is None


def test_workers_and_companions_change_nothing(capsys):
    alone = audit(Sign(), method="mcnemar", n_datasets=7, verbose=1)
    assert "data set" in capsys.readouterr().err
    with parallel_config("threading"):
        both = audit(Sign(), method=["5x2cv_t", "mcnemar"], n_datasets=7, n_jobs=2)
    assert_array_equal(alone.null_pvalues[0], both.null_pvalues[1])


def test_delong_alone_is_of_the_auc():
    assert audit(Sign(), method="delong").metric == "roc_auc"


def test_a_null_of_ones_own_and_equal_models():
    with pytest.warns(ReliabilityWarning, match="cannot be told from zero"):
        result = audit(Sign(), Sign(), method="mcnemar", null=SOURCE)
    assert_array_equal(result.null_pvalues, np.ones((1, 1, 3)))


def test_a_small_data_set_is_warned_of():
    pandas = pytest.importorskip("pandas")
    X, y = SOURCE(200, 0)
    index = np.arange(200)[::-1]
    source = pandas.DataFrame(X, index=index), pandas.Series(y, index=index)
    with pytest.warns(ReliabilityWarning, match="only 200 rows overlap"):
        result = audit(Sign(), Sign(1), source=source, method="mcnemar")
    assert result.source == "a data set of 200 rows"
    assert list(result.to_frame()["method"]) == ["mcnemar"]


def test_refusals_are_counted_and_left_out():
    def picky(a, b, X, y):
        if y[0]:
            raise ValueError("Not this one.")
        return 0.0

    rare = GaussianClasses(prevalence=0.25)
    result = audit(Sign(), source=rare, n_samples=6, method=picky, n_datasets=30)
    refused = np.isnan(result.null_pvalues).sum()
    assert 0 < refused == result.n_refused[0]
    assert result.type_i_error == 1
    assert f"picky refused {refused} of 30 data sets" in result.notes[0]


def test_a_test_is_left_out_for_a_metric_that_it_refuses():
    results = audit(Sign(), method=["mcnemar", "delong"], scoring=["error", "roc_auc"])
    assert [r.methods for r in results.values()] == [("mcnemar",), ("delong",)]
    assert "and is left out" in results["error"].notes[0]


def test_other_warnings_of_a_function_come_through():
    def noisy(a, b, X, y):
        warnings.warn("mine", DeprecationWarning, stacklevel=1)
        return 0.5

    with pytest.warns(DeprecationWarning, match="mine"):
        assert audit(Sign(), method=noisy).warning_rate == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "corected_t"}, "corrected_t"),
        ({"method": []}, "at least one method"),
        ({"method": ["mcnemar", "mcnemar"]}, "same name"),
        ({"method": [{"rope": 0.1}]}, "keyword"),
        ({"method": coin, "alpha": 5}, "alpha"),
        ({"method": lambda a, b, X, y: (2.1, 0.04)}, "must return a p-value"),
        ({"method": [{"method": "5x2cv_t", "cv": 3}]}, "refused each.*5 repeats"),
        ({"method": "mcnemar", "scoring": ["error", "ber"]}, "For ber, every method"),
        ({"null": None}, "nothing to measure"),
        ({"null": "permutation"}, "exchangeable"),
        ({"n_datasets": 1}, "n_datasets"),
        ({"source": SOURCE(41, 0)}, "41 rows, too few"),
        ({"estimator_b": SVC(kernel="precomputed")}, "precomputed"),
        ({"estimator_b": Sign(min_rows=39), "null": None}, "too few rows"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        audit(Sign(), **options)


def test_views():
    result = audit(Sign(), Sign(1), method=["mcnemar", coin], n_datasets=5)
    assert "Type I error  Type II error  replicability" in repr(result)
    assert json.loads(json.dumps(result.to_dict()))["methods"] == ["mcnemar", "coin"]
    pytest.importorskip("matplotlib")
    display = result.plot()
    assert_array_equal(display.values[1], result.type_ii_error)
    bars = [c.lines[2][0].get_segments() for c in display.ax_.containers]
    assert np.shape(bars) == (3, 2, 2, 2)
    assert 0 <= np.array(bars)[..., 0].min() < np.array(bars)[..., 0].max() <= 1


X, Y = SOURCE(90, 0)


def test_runs_without_a_test_are_said_to_show_nothing():
    test, groups = PairedModelTest(Sign(), Sign(1)), np.arange(len(Y)) % 2
    with pytest.warns(ReliabilityWarning):
        result = audit_replicability(test, X, Y, n_runs=2, groups=groups)
    assert "No run has a p-value" in result.notes[0]


def test_each_run_of_a_real_comparison_can_be_reproduced():
    test = PairedModelTest(Sign(), Sign(1), method="mcnemar", alpha=0.2)
    result = audit_replicability(test, X, Y, n_runs=10, random_state=0)
    assert not hasattr(test, "result_")
    runs = [test.set_params(random_state=s).fit(X, Y).result_ for s in result.seeds]
    winners = [run.winner for run in runs]
    assert set(winners) == {"a", None}
    assert result.winners == tuple(winners)
    assert_array_equal(result.pvalues, [run.pvalue for run in runs])
    pairs = [a == b for i, a in enumerate(winners) for b in winners[:i]]
    assert result.replicability == pytest.approx(np.mean(pairs))
    assert result.agreement == winners.count(result.winner) / 10 >= 0.5
    pytest.importorskip("pandas")
    pytest.importorskip("matplotlib")
    assert len(result.to_frame()) == 10
    assert result.plot().values.sum() == pytest.approx(1)


def test_fixed_splits_are_warned_of():
    test = PairedModelTest(Sign(), Sign(1), cv=3)
    with pytest.warns(ReliabilityWarning, match="same splits"):
        audit_replicability(test, X, Y, n_runs=2)


def test_replicability_needs_a_paired_test():
    with pytest.raises(TypeError, match="must be a PairedModelTest"):
        audit_replicability(Sign(), X, Y)


def test_a_data_set_on_which_the_default_gives_no_pvalue_is_left_out_and_counted():
    def on_two_or_ten_groups(a, b, X, y):
        groups = np.arange(len(y)) % (2 if y[0] else 10)
        return PairedModelTest(a, b, random_state=0).fit(X, y, groups=groups).result_

    audit = audit_test(
        GaussianNB(),
        GaussianNB(priors=[0.99, 0.01]),
        source=GaussianClasses(),
        null=None,
        n_samples=60,
        method=on_two_or_ten_groups,
        n_datasets=8,
        n_runs=1,
        n_test=200,
        random_state=0,
    )
    assert 0 < audit.n_refused[0] < 8
    assert "No interval and no test" in audit.notes[-1]


class Constant(GaussianNB):
    def __init__(self, risk):
        super().__init__()
        self.risk = risk

    def predict_proba(self, X):
        return np.tile([1 - self.risk, self.risk], (len(X), 1))


def test_the_true_difference_is_of_distances_from_a_target():
    # Guesses of 0.4 and 0.8 where half are positive: O:E is 1.25 and 0.625.
    low, high = (Constant(risk) for risk in (0.4, 0.8))
    result = audit(low, high, scoring="oe_ratio", method=coin, null=None, n_test=20_000)
    assert_allclose(result.true_difference, 0.25 - 0.375, atol=0.02)
