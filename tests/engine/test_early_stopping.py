"""Early stopping on rows of the training set, and never on test rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import clone, config_context
from sklearn.base import is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder
from sklearn.utils.validation import has_fit_parameter

import sklearn_evalkit as ek
from sklearn_evalkit import EarlyStopping, record_predictions
from sklearn_evalkit._utils._compat import cv_takes_splitter
from sklearn_evalkit.exceptions import ReliabilityWarning

rng = np.random.default_rng(0)
X = rng.normal(50, 10, size=(200, 3))
y = (X[:, 0] + rng.normal(0, 10, 200) > 50) * 1
ROWS, WEIGHTS = np.arange(200), rng.uniform(0.2, 5, 200)
SEEN = []


class Spy(DummyClassifier):
    """Logs the first feature of its training and validation rows."""

    def __init__(self, early_stopping_rounds=1):
        super().__init__()
        self.early_stopping_rounds = early_stopping_rounds

    def fit(self, X, y, eval_set=None):
        if not sparse.issparse(X) and eval_set is not None:
            SEEN.append([np.asarray(part)[:, 0] for part in (X, eval_set[0][0])])
        return super().fit(X, y)


def seen(model, feature, **options):
    SEEN.clear()
    record_predictions(model, feature[:, None], y, random_state=0, **options)
    assert SEEN
    return list(SEEN)


def catboost_classifier(**options):
    kind = pytest.importorskip("catboost").CatBoostClassifier
    small = {"iterations": 300, "depth": 2, "learning_rate": 0.3, "border_count": 16}
    return kind(thread_count=1, allow_writing_files=False, **small | options)


def catboost_keywords(X, y, weights):
    return {"eval_set": pytest.importorskip("catboost").Pool(X, y, weight=weights)}


@pytest.fixture(params=["xgboost", "lightgbm", "hist", "catboost"])
def booster(request):
    """A booster, its keywords for a weighted validation set, and its rounds kept."""
    if request.param == "hist":
        if not has_fit_parameter(HistGradientBoostingClassifier, "X_val"):
            pytest.skip("needs scikit-learn 1.7")
        return (
            HistGradientBoostingClassifier(max_iter=300, n_iter_no_change=3),
            lambda X, y, w: {"X_val": X, "y_val": y, "sample_weight_val": w},
            lambda model: model.n_iter_,
        )
    if request.param == "catboost":
        model = catboost_classifier(early_stopping_rounds=3)
        return model, catboost_keywords, lambda model: model.best_iteration_
    library = pytest.importorskip(request.param)
    options = {"n_estimators": 300, "early_stopping_rounds": 3, "n_jobs": 1}
    if request.param == "xgboost":
        return (
            library.XGBClassifier(**options),
            lambda X, y, w: {"eval_set": [(X, y)], "sample_weight_eval_set": [w]},
            lambda model: model.best_iteration,
        )
    return (
        library.LGBMClassifier(verbose=-1, **options),
        lambda X, y, w: {"eval_set": [(X, y)], "eval_sample_weight": [w]},
        lambda model: model.best_iteration_,
    )


@pytest.mark.filterwarnings("ignore:The argument 'eval_set' is deprecated")
def test_it_equals_stopping_by_hand(booster, capsys):
    model, keywords, rounds = booster
    pipeline = make_pipeline(StandardScaler(), model)
    ours = EarlyStopping(pipeline, validation_fraction=0.2, random_state=0)
    ours.fit(X, y, sample_weight=WEIGHTS)
    assert capsys.readouterr().out == ""
    valid = ours.validation_rows_
    train = np.setdiff1d(ROWS, valid)
    assert len(valid) == 40
    assert abs(y[valid].mean() - y.mean()) < 1 / 40

    scaled = StandardScaler().fit(X[train]).transform(X)
    by_hand = clone(model)
    if isinstance(model, HistGradientBoostingClassifier):
        by_hand.set_params(early_stopping=True)
    validation = keywords(scaled[valid], y[valid], WEIGHTS[valid])
    by_hand.fit(scaled[train], y[train], sample_weight=WEIGHTS[train], **validation)
    assert rounds(ours.estimator_[-1]) == rounds(by_hand) < 100
    assert_allclose(ours.predict_proba(X), by_hand.predict_proba(scaled))
    assert ours.score(X, y) == by_hand.score(scaled, y)
    assert is_classifier(ours)
    assert not hasattr(pipeline[0], "mean_")


@pytest.mark.parametrize("labels", [["no", "yes"], [1, 2]])
def test_labels_and_lists_stop_at_the_same_round(booster, labels):
    if type(booster[0]).__name__ == "XGBClassifier":
        labels = [0, 1]  # it takes no others
    model = EarlyStopping(booster[0], random_state=0)
    expected = model.fit(X, y).predict_proba(X)
    model.fit(X.tolist(), [labels[code] for code in y])
    assert_allclose(model.predict_proba(X), expected)


@pytest.mark.skipif(not cv_takes_splitter(TargetEncoder()), reason="needs 1.9")
def test_groups_follow_into_an_earlier_steps_own_folds():
    model = EarlyStopping(make_pipeline(TargetEncoder(), Spy()))
    assert len(seen(model, ROWS % 4, groups=ROWS // 4, cv=2)) == 2  # and no warning


def test_real_boosters_are_evaluated_on_groups_and_frames(booster):
    frame = pytest.importorskip("pandas").DataFrame(X, columns=list("abc"))
    options = {"cv": 3, "groups": ROWS // 4, "random_state": 0}
    first, again = (
        record_predictions(EarlyStopping(booster[0]), frame, y, **options)
        for _ in range(2)
    )
    assert first.score("roc_auc").mean() > 0.65
    assert_array_equal(first.score("log_loss"), again.score("log_loss"))


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    ("unit", "options"),
    [(ROWS // 4, {"groups": ROWS // 4, "cv": 3}), (ROWS, {"cv": ek.Bootstrap(3)})],
)
def test_groups_and_copies_stay_on_one_side(unit, options, routing):
    with config_context(enable_metadata_routing=routing):
        parts = seen(EarlyStopping(Spy()), unit, **options)
    assert not any(set(train) & set(valid) for train, valid in parts)


@pytest.mark.filterwarnings("ignore::sklearn_evalkit.exceptions.ReliabilityWarning")
def test_units_stay_whole_inside_a_search():
    model, grid = EarlyStopping(Spy()), {"validation_fraction": [0.3]}
    parts = seen(GridSearchCV(model, grid, cv=2), ROWS, cv=ek.Bootstrap(2))
    selector = ek.ModelSelector(model, grid, cv=2, n_resamples=0)
    parts += seen(selector, ROWS // 4, groups=ROWS // 4, cv=2)
    assert not any(set(train) & set(valid) for train, valid in parts)


def test_the_latest_times_are_held_out():
    times = np.random.default_rng(0).permutation(ROWS // 5)
    parts = seen(EarlyStopping(Spy()), times, groups=times, cv=ek.ForwardCV(3))
    parts += seen(EarlyStopping(Spy()), ROWS, cv=TimeSeriesSplit(3))
    assert all(train.max() < valid.min() for train, valid in parts)
    alone = EarlyStopping(Spy(), shuffle=False)
    assert_array_equal(alone.fit(X, y).validation_rows_, ROWS[-20:])
    assert_array_equal(alone.fit(X, y, groups=-ROWS // 50).validation_rows_, ROWS[151:])


def test_a_sampler_leaves_the_validation_rows_alone():
    pipeline = pytest.importorskip("imblearn.pipeline")
    sampler = pytest.importorskip("imblearn.over_sampling").RandomOverSampler()
    model = EarlyStopping(pipeline.make_pipeline(sampler, Spy()))
    model.fit(ROWS[:, None], ROWS < 20)
    train, valid = SEEN[-1]
    assert len(train) == 2 * 162
    assert_array_equal(valid, model.validation_rows_)
    with pytest.raises(ValueError, match="A sampler in the pipeline adds or drops"):
        model.fit(ROWS[:, None], ROWS < 20, sample_weight=WEIGHTS)


@pytest.mark.parametrize("shuffle", [np.True_, False])
@pytest.mark.parametrize("groups", [None, ROWS // 2])
def test_rows_without_weight_are_as_good_as_absent(booster, shuffle, groups):
    kept = (ROWS // 2 % 3 == 0) & (ROWS < 170)
    model = EarlyStopping(booster[0], shuffle=shuffle, random_state=0)
    model.fit(X, y, groups=groups, sample_weight=WEIGHTS * kept)
    held_out = np.intersect1d(model.validation_rows_, ROWS[kept])
    model.fit(X[kept], y[kept], groups=None if groups is None else groups[kept])
    assert_array_equal(held_out, ROWS[kept][model.validation_rows_])


@pytest.mark.parametrize(
    ("package", "name", "offset", "options"),
    [
        ("xgboost", "XGBRegressor", "base_margin", {"base_score": 0}),
        ("lightgbm", "LGBMRegressor", "init_score", {"verbose": -1}),
    ],
)
def test_offsets_reach_the_validation_rows(package, name, offset, options):
    kind = getattr(pytest.importorskip(package), name)
    model = kind(early_stopping_rounds=2, n_jobs=1, **options)
    model = EarlyStopping(model, random_state=0)
    first, second = (
        model.fit(X, y + shift, **{offset: shift}).predict(X)
        for shift in (0.0 * ROWS, 9.0 * (ROWS % 5))
    )
    assert_allclose(first, second, atol=1e-4)


def test_a_class_of_one_row_is_trained_on():
    for seed in range(10):
        model = EarlyStopping(Spy(), validation_fraction=0.5, random_state=seed)
        assert 0 not in model.fit(X, ROWS == 0).validation_rows_


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (EarlyStopping(LogisticRegression()), "LogisticRegression.fit takes no valid"),
        (EarlyStopping(Spy(), validation_fraction=1.5), "between 0 and 1"),
    ],
)
def test_what_cannot_work_is_refused_before_any_fit(model, message):
    SEEN.clear()
    models = {"sound": EarlyStopping(Spy()), "bad": model}
    with pytest.raises(ValueError, match=message):
        ek.evaluate(models, X, y, error_score=np.nan)
    assert not SEEN


def test_misuse_is_named():
    model = EarlyStopping(Spy())
    with pytest.raises(ValueError, match="at least 2 groups, but n_groups=1"):
        model.fit(X, y, groups=np.zeros(200))
    with pytest.raises(ValueError, match="Drop eval_set"):
        model.fit(X, y, eval_set=[(X, y)])
    with pytest.raises(ValueError, match="no sample_weight for its validation set"):
        model.fit(X, y, sample_weight=WEIGHTS)
    with pytest.warns(UserWarning, match="not set to stop early"):
        EarlyStopping(Spy(None)).fit(X, y)


@pytest.mark.parametrize("form", [np.asarray, np.float32, sparse.csr_array])
def test_an_eval_set_of_tested_rows_is_refused(form):
    features = sparse.coo_array(X) if form is sparse.csr_array else X
    params = {"spy__eval_set": [(form(X[150:]), y[150:])]}
    with pytest.raises(ValueError, match=r"holds 50 of the rows.*EarlyStopping"):
        record_predictions(make_pipeline(Spy()), features, y, cv=3, params=params)


@pytest.mark.filterwarnings("ignore:The argument 'eval_set' is deprecated")
def test_each_librarys_validation_set_is_recognised(booster):
    params = booster[1](X[:30], y[:30], WEIGHTS[:30])
    with pytest.raises(ValueError, match="holds 30 of the rows"):
        record_predictions(booster[0], X, y, cv=2, params=params)


def test_a_separate_eval_set_is_accepted():
    def run(X, rows, held, cv=3):
        params = {"eval_set": [(X[held], y[held])]}
        return record_predictions(Spy(), X[rows], y[rows], cv=cv, params=params).n_fits

    assert run(X, ROWS[:150], ROWS[150:]) == 3
    assert run(X // 6, ROWS[:150], ROWS[150:]) == 3  # many rows are equal by chance
    assert run(X, ROWS, ROWS[:50], cv=[(ROWS[:150], ROWS[150:])]) == 1


ROW_LISTS = X[:60, :2].tolist(), y[:60].tolist()
PAIR, OTHER = (X[:60, :2], y[:60]), (X[:60, :2] + 1, y[:60])


@pytest.mark.parametrize(
    "eval_set",
    [PAIR, list(PAIR), (PAIR,), [OTHER, list(PAIR)], ROW_LISTS, [ROW_LISTS]],
)
def test_test_rows_are_found_in_any_form_of_eval_set(eval_set):
    with pytest.raises(ValueError, match="holds 60 of the rows"):
        ek.evaluate(Spy(), X[:, :2], y, cv=2, params={"eval_set": eval_set})


def test_an_eval_set_that_only_logs_the_loss_is_accepted():
    model = pytest.importorskip("xgboost").XGBClassifier(n_estimators=3, n_jobs=1)
    params = {"eval_set": ((X, y),), "verbose": False}
    logged, plain = (
        record_predictions(model, X, y, cv=2, params=each) for each in (params, None)
    )
    assert_array_equal(logged.score("log_loss"), plain.score("log_loss"))


def test_an_eval_set_that_could_match_by_chance_is_noted():
    flags = 1.0 * (X > 50)
    params = {"eval_set": [(flags[:40], y[:40])]}
    with pytest.warns(ReliabilityWarning, match="eval_set may hold rows of X"):
        record = record_predictions(Spy(), flags, y, cv=2, params=params)
    assert [note.code for note in record.data.notes] == ["eval_set_may_hold_test_rows"]
    with pytest.raises(ValueError, match="holds 200 of the rows"):
        record_predictions(Spy(), flags, y, cv=2, params={"eval_set": [(flags, y)]})


def test_catboost_takes_categories_with_weights():
    frame = pytest.importorskip("pandas").DataFrame({"a": X[:, 0], "b": [*"uv"] * 100})
    model = catboost_classifier(iterations=5, cat_features=("b",), silent=True)
    stopper = EarlyStopping(model, random_state=0).fit(frame, y, sample_weight=WEIGHTS)
    expected = np.average(stopper.predict(frame) == y, weights=WEIGHTS)
    assert stopper.score(frame, y, sample_weight=WEIGHTS) == pytest.approx(expected)
    pool = pytest.importorskip("catboost").Pool(frame, y, cat_features=["b"])
    with pytest.warns(ReliabilityWarning, match="cannot be read"):
        record_predictions(model, frame, y, cv=2, params={"eval_set": [pool]})


def validation_loss(model):
    """The loss that the library saw at the round that it predicts with."""
    if hasattr(model, "validation_score_"):
        return -model.validation_score_[-1]
    if hasattr(model, "best_score"):
        return model.best_score
    *_, losses = model.best_score_.values()
    return next(iter(losses.values()))


def test_the_validation_loss_uses_the_class_weights(booster):
    settings = {
        "XGBClassifier": [{"scale_pos_weight": 4}],
        "CatBoostClassifier": [{"scale_pos_weight": 4}],
        "HistGradientBoostingClassifier": [{"class_weight": "balanced"}],
        "LGBMClassifier": [
            {"class_weight": {0: 1, 1: 4}},
            {"scale_pos_weight": 4},
            {"is_unbalance": True},
        ],
    }
    rare = 1 * (X[:, 0].argsort().argsort() % 100 >= 80)  # a fifth of the rows
    for options in settings[type(booster[0]).__name__]:
        model = EarlyStopping(clone(booster[0]).set_params(**options), random_state=0)
        valid = model.fit(X, rare, sample_weight=WEIGHTS).validation_rows_
        weights = (WEIGHTS * np.where(rare, 4, 1))[valid]
        risks = model.predict_proba(X[valid])[:, 1]
        expected = log_loss(rare[valid], risks, sample_weight=weights)
        assert validation_loss(model.estimator_) == pytest.approx(expected, rel=1e-4)


def test_metadata_goes_to_the_steps_that_request_it(booster):
    def fit(scaler_request, booster_request, **metadata):
        scaler = StandardScaler().set_fit_request(sample_weight=scaler_request)
        last = clone(booster[0])
        if hasattr(last, "set_fit_request"):
            last.set_fit_request(sample_weight=booster_request)
        model = EarlyStopping(make_pipeline(scaler, last), random_state=0)
        return model.fit(X, y, **metadata)

    plain = EarlyStopping(make_pipeline(StandardScaler(), booster[0]), random_state=0)
    weighted = plain.fit(X, y, sample_weight=WEIGHTS).predict_proba(X)
    with config_context(enable_metadata_routing=True):
        assert_allclose(
            fit(False, True, sample_weight=WEIGHTS).predict_proba(X), weighted
        )
        model = fit("scaling", False, scaling=WEIGHTS)
        train = np.setdiff1d(ROWS, model.validation_rows_)
        mean = np.average(X[train], axis=0, weights=WEIGHTS[train])
        assert_allclose(model.estimator_[0].mean_, mean)
        if hasattr(booster[0], "set_fit_request"):
            assert_allclose(fit(False, "w", w=WEIGHTS).predict_proba(X), weighted)
            with pytest.raises(UnsetMetadataPassedError):
                fit(True, None, sample_weight=WEIGHTS)
        options = {"cv": 2, "scoring": "error", "sample_weight": WEIGHTS}
        assert record_predictions(fit(True, True), X, y, **options).n_fits == 2
