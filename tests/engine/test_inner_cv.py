"""Copies of a row, and the rows of a group, never straddle an estimator's own CV."""

import numpy as np
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn import model_selection as ms
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier, StackingClassifier
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import (
    LassoCV,
    LinearRegression,
    LogisticRegression,
    RidgeClassifierCV,
    RidgeCV,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, TargetEncoder

from sklearn_evalkit import Bootstrap, Jackknife, record_predictions
from sklearn_evalkit._fit._whole_units import OuterUnits
from sklearn_evalkit._utils._compat import cv_takes_splitter
from sklearn_evalkit.exceptions import ReliabilityWarning
from tests.samples import noise

X, y = noise(60)
BOOTSTRAP = Bootstrap(2, random_state=0)
GROUPS = np.arange(60) // 3


class Suspicious(GaussianNB):
    """Refuses to predict a row whose first feature it was trained on."""

    def fit(self, X, y):
        self.seen_ = set(X[:, 0])
        return super().fit(X, y)

    def _joint_log_likelihood(self, X):
        assert not self.seen_ & set(X[:, 0]), "a unit is on both sides"
        return super()._joint_log_likelihood(X)


def search(cv, model=None):
    return ms.GridSearchCV(model or Suspicious(), {}, cv=cv, error_score="raise")


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        search(None),
        search(ms.KFold(2, shuffle=True)),
        search(ms.RepeatedStratifiedKFold(n_splits=2, n_repeats=2)),
        search(ms.GroupKFold(2)),
        search(Bootstrap(2)),
        make_pipeline(FunctionTransformer(), search(ms.ShuffleSplit(2))),
        CalibratedClassifierCV(Suspicious(), cv=2),
        StackingClassifier([("a", Suspicious())], GaussianNB(), cv=2),
        ms.TunedThresholdClassifierCV(Suspicious(), cv=0.4, thresholds=3),
    ],
)
def test_units_stay_whole(model, grouped, routing):
    features = np.column_stack([GROUPS, X]) if grouped else X
    groups = GROUPS if grouped else None
    with config_context(enable_metadata_routing=routing):
        record = record_predictions(
            model, features, y, cv=BOOTSTRAP, groups=groups, random_state=0
        )
    assert not record.errors
    assert record.n_fits == 2


def test_the_unguarded_search_does_leak():
    with pytest.raises(AssertionError, match="both sides"):
        ms.cross_validate(
            search(ms.KFold(shuffle=True)), X, y, cv=BOOTSTRAP, error_score="raise"
        )


def test_duplicates_stay_whole_two_levels_down():
    nested = search(2, search(ms.KFold(2, shuffle=True)))
    assert not record_predictions(nested, X, y, cv=BOOTSTRAP, random_state=0).errors


@pytest.mark.parametrize(
    "wrap", [lambda model: search(2, model), lambda model: BaggingClassifier(model, 2)]
)
def test_groups_follow_their_rows_into_bagging_and_another_search(wrap):
    def record(model):
        features = np.column_stack([GROUPS, X])
        options = {"cv": 2, "groups": GROUPS, "random_state": 0}
        return record_predictions(wrap(model), features, y, **options)

    def after(step, model):  # a pipeline, so that bagging draws rows and not weights
        return make_pipeline(step, search(ms.KFold(2, shuffle=True), model))

    assert not record(after(FunctionTransformer(), Suspicious())).errors
    with pytest.warns(ReliabilityWarning, match="groups cannot follow"):
        record(after(FunctionTransformer(np.negative), GaussianNB()))


@pytest.mark.parametrize("form", [sparse.csr_array, lambda X: X.astype(object)])
def test_copies_are_told_by_content_in_any_container(form):
    units = OuterUnits(np.arange(9), are_groups=False)
    assert list(units.of(form(X[[4, 2, 4, 7]]))) == [0, 1, 0, 2]


def test_one_neighbour_does_not_win_on_copies_of_noise():
    inner = ms.StratifiedKFold(3, shuffle=True)
    model = ms.GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 9]}, cv=inner)

    def inner_score(fitted, X, y):
        return fitted.best_score_

    options = {"cv": Bootstrap(6), "scoring": inner_score, "random_state": 0}
    record = record_predictions(model, *noise(), **options)
    assert record.score(inner_score).mean() < 0.62


@pytest.mark.parametrize(
    "model",
    [RidgeCV([1e-3, 1e4]), RidgeClassifierCV([1e-3, 1e4]), LassoCV(alphas=[1e-2, 1e4])],
)
def test_builtin_cv_models_hold_whole_units_out(model):
    def straddles(fitted, X, y):
        splits = fitted.cv.split(X, y)
        return any(set(X[train, 0]) & set(X[test, 0]) for train, test in splits)

    record = record_predictions(model, X, y, cv=BOOTSTRAP, scoring=straddles)
    assert not record.score(straddles).any()


def test_an_inner_jackknife_counts_groups():
    def n_splits(fitted, X, y):
        return fitted.n_splits_

    record = record_predictions(
        search(Jackknife()), X, y, cv=2, groups=GROUPS, scoring=n_splits
    )
    assert list(record.score(n_splits)) == [10, 10]


def test_target_encoder_is_guarded_or_warned_of():
    model = make_pipeline(TargetEncoder(), GaussianNB())
    arguments = (model, GROUPS[:, None], y)
    if cv_takes_splitter(model[0]):
        assert not record_predictions(*arguments, cv=BOOTSTRAP).errors
    else:
        with pytest.warns(ReliabilityWarning, match="only a number of folds"):
            record_predictions(*arguments, cv=BOOTSTRAP)


def sorted_by_category():
    rng = np.random.default_rng(0)
    category = np.repeat(np.arange(20), 15)
    target = 3 * rng.normal(size=20)[category] + rng.normal(size=300)
    return make_pipeline(TargetEncoder(), LinearRegression()), category[:, None], target


@pytest.mark.filterwarnings("ignore:TargetEncoder takes only a number of folds")
@pytest.mark.parametrize(
    "options",
    [
        {"cv": ms.GroupShuffleSplit(3), "groups": np.arange(300) // 3},
        {"cv": BOOTSTRAP},
        {"cv": ms.ShuffleSplit(3)},
    ],
)
def test_target_encoder_keeps_its_shuffle_and_is_seeded(options):
    first, again = (
        record_predictions(*sorted_by_category(), random_state=0, **options).score("r2")
        for _ in range(2)
    )
    assert first.mean() > 0.7
    assert list(first) == list(again)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("options", [{"random_state": 3}, {"shuffle": False}])
def test_target_encoder_keeps_the_users_own_folds(options):
    model = make_pipeline(TargetEncoder(**options), GaussianNB())
    arguments, scoring = (model, GROUPS[:, None] % 7, y), "neg_log_loss"
    expected = ms.cross_val_score(*arguments, cv=2, scoring=scoring)
    assert record_predictions(*arguments, cv=2).score(scoring) == pytest.approx(
        expected
    )


def inner_splits(model, groups=GROUPS, find=lambda fitted: fitted):
    """The splits that the model's own cv made of a training set of 48 rows."""
    found = []

    def scorer(fitted, *_):
        found[:] = find(fitted).cv.split(X[12:], y[12:])
        return 0.0

    cv = [(np.arange(12, 60), np.arange(12))]
    record_predictions(model, X, y, cv=cv, groups=groups, scoring=scorer)
    return found


def test_sizes_in_rows_are_kept():
    cv = ms.TimeSeriesSplit(2, test_size=9, gap=2, max_train_size=15)
    train, test = inner_splits(search(cv, GaussianNB()))[-1]
    assert (list(train), list(test)) == ([*range(21, 36)], [*range(39, 48)])
    ((_, test),) = inner_splits(search(ms.ShuffleSplit(1, test_size=18), GaussianNB()))
    assert len(test) == 18


def test_time_comes_before_groups_that_overlap_in_it():
    rows = np.arange(60)
    model = search(ms.TimeSeriesSplit(2), GaussianNB())
    with pytest.warns(ReliabilityWarning, match="groups overlap in time"):
        splits = inner_splits(model, np.where(rows < 12, 2, rows % 6 * 2 + 1))
    assert all(train.max() < test.min() for train, test in splits)


def test_a_regressor_inside_a_classifier_is_not_stratified():
    lasso = SelectFromModel(LassoCV(alphas=[0.01], cv=2))
    model = make_pipeline(lasso, LogisticRegression())
    splits = inner_splits(model, np.arange(60), lambda fitted: fitted[0].estimator_)
    assert list(splits[0][1]) == list(range(24))


def test_an_alpha_for_each_target_cannot_be_guarded_and_says_so():
    model = RidgeCV(alpha_per_target=True)
    with pytest.warns(ReliabilityWarning, match="alpha_per_target"):
        assert not record_predictions(model, X, X[:, :2], cv=BOOTSTRAP).errors


@pytest.mark.parametrize(
    "options",
    [{"cv": ms.GroupShuffleSplit(2), "groups": np.arange(300) // 3}, {"cv": BOOTSTRAP}],
)
def test_a_category_is_not_taken_for_the_copies_of_a_row(options):
    model, *data = sorted_by_category()
    tuned = search(ms.KFold(2, shuffle=True), model)

    def inner_score(fitted, X, y):
        return fitted.best_score_

    with pytest.warns(ReliabilityWarning, match="outer test sets are unaffected"):
        record = record_predictions(
            tuned, *data, scoring=inner_score, random_state=0, **options
        )
    assert record.score(inner_score).min() > 0.5


def test_rows_that_mostly_look_alike_are_not_taken_for_copies():
    with pytest.warns(ReliabilityWarning, match="cannot be told from other rows"):
        labels = OuterUnits(np.arange(9), are_groups=False).of(y[:, None])
    assert list(labels) == list(range(60))
