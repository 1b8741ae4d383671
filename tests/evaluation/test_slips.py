"""Slips that are easy to make, and what is said or done about each."""

from functools import partial

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import KFold, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_evalkit as ek
from sklearn_evalkit.exceptions import ReliabilityWarning
from tests.evaluation.common import GROUPS, MODELS, Counted, X, risks, y

TRUTH, GOOD, POOR = risks()
GIVEN = ek.Evaluation.from_predictions(TRUTH, {"good": GOOD, "poor": POOR})


@pytest.mark.parametrize("scoring", ["error", "roc_auc", "neg_brier_score"])
def test_a_margin_in_percentage_points_is_refused(scoring):
    with pytest.raises(ValueError, match=r"margin=1 .* pass 0\.01"):
        GIVEN.compare("poor", "good", scoring, margin=1)
    before = Counted.fits
    with pytest.raises(ValueError, match="margin=2 "):
        ek.PairedModelTest(Counted(), Counted(), scoring=scoring, margin=2).fit(X, y)
    assert Counted.fits == before


def test_an_unbounded_metric_takes_any_margin():
    assert GIVEN.compare("poor", "good", "log_loss", margin=2).equivalent


class NeedsCopies(GaussianNB):
    def fit(self, X, y):
        if len(np.unique(X, axis=0)) == len(X):
            raise MemoryError("too many rows")
        return super().fit(X, y)


def test_a_bootstrap_whose_fit_on_all_rows_failed_answers_for_the_other_models():
    models = {"big": NeedsCopies(), "bayes": GaussianNB()}
    with pytest.warns(FitFailedWarning):
        runs = ek.evaluate(
            models, X, y, cv=ek.Bootstrap(20), error_score=np.nan, random_state=0
        )
    summary, curve = runs.summary(["brier"]), runs.decision_curve([0.5])
    for result, values in ((summary, summary.estimates), (curve, curve.net_benefit)):
        assert np.isnan(values[:, 0]).tolist() == [True, False]
        assert "The fit of big on all rows failed: MemoryError" in " ".join(
            result.notes
        )
    with pytest.raises(ValueError, match="The fit of big on all rows failed"):
        runs.estimate(model="big")


def _panel():
    """Four shops on 40 days, whose forecasts all miss a slow drift."""
    rng = np.random.default_rng(0)
    day, shop = np.divmod(np.arange(160), 4)
    sales = day / 10 + (0.2 + shop / 5) * rng.normal(size=160)
    forecasts = {"flat": np.full(160, 0.1), "slow": day / 20}
    return ek.Evaluation.from_predictions(sales, forecasts, times=day), day, shop


def test_warnings_that_differ_only_in_a_figure_are_given_once():
    runs, _, _ = _panel()
    with pytest.warns(ReliabilityWarning, match="strongly autocorrelated") as caught:
        summary = runs.summary(["mae", "mse"])
    assert len(caught) == sum("autocorrelated" in note for note in summary.notes) == 1


def test_the_shops_of_a_panel_share_their_days_and_its_periods_do_not():
    runs, day, shop = _panel()
    with pytest.warns(ReliabilityWarning):
        shops, periods = (runs.by(v, "mae", model="flat") for v in (shop, day // 20))
    assert not shops.in_pool.any()
    assert "subgroups_share_units" not in [note.code for note in periods.notes]


def test_the_positive_class_can_be_named_after_the_fits():
    text = np.array(["well", "ill"])[y]
    options = {"cv": ek.Bootstrap(100, stratify=False), "random_state": 0}
    late = ek.evaluate(MODELS["lda"], X, text, **options)
    early = ek.evaluate(MODELS["lda"], X, text, pos_label="ill", **options)
    for question, arguments in {
        "calibration": (),
        "instability": (),
        "decision_curve": ([0.3],),
        "at_threshold": (0.3,),
    }.items():
        with pytest.raises(ValueError, match="needs a positive class"):
            getattr(late, question)(*arguments)
        found = getattr(late, question)(*arguments, pos_label="ill")
        expected = getattr(early, question)(*arguments)
        if question == "at_threshold":
            found, expected = found.estimate("ppv"), expected.estimate("ppv")
        assert found.to_dict() == expected.to_dict()


def test_a_likelihood_ratio_is_that_of_the_named_class():
    runs = ek.Evaluation.from_predictions(1 - TRUTH, {"good": GOOD}, pos_label=0)
    flagged = GOOD > 0.5
    expected = flagged[TRUTH == 1].mean() / flagged[TRUTH == 0].mean()
    found = runs.estimate("positive_likelihood_ratio", interval=None)
    assert found.estimate == pytest.approx(expected)
    assert runs.estimate("roc_auc").estimate > 0.5  # the same for either class


def test_a_regressor_is_scored_by_a_metric_that_says_what_it_is():
    runs = ek.Evaluation.from_predictions(GOOD, {"poor": POOR})
    found = runs.estimate(interval=None)
    assert found.metric == "mse"
    assert found.estimate == pytest.approx(np.mean((GOOD - POOR) ** 2))


def test_a_name_for_a_column_and_an_array_for_a_dict_are_called_what_they_are():
    with pytest.raises(ValueError, match=r"groups takes one entry .*frame\['site'\]"):
        ek.evaluate(MODELS, X, y, groups="site")
    with pytest.raises(TypeError, match=r"got ndarray\.$"):
        ek.Evaluation.from_predictions(TRUTH, GOOD)


def test_fewer_default_folds_are_not_put_down_to_a_metric_that_nobody_named():
    runs = ek.evaluate(MODELS["lda"], X, np.arange(80) < 4, random_state=0)
    assert (
        "4 folds, not 10: a metric such as the AUC"
        in runs["LinearDiscriminantAnalysis"].plan.notes[0]
    )


def test_a_model_that_treats_everyone_avoids_exactly_nothing():
    runs = ek.Evaluation.from_predictions(TRUTH, {"timid": 0.5 + GOOD / 2})
    assert not runs.decision_curve(np.arange(1, 50) / 100).interventions_avoided.any()


def cross_validated(target=y, **options):
    keep = {"return_estimator": True, "return_indices": True}
    return {"bayes": cross_validate(GaussianNB(), X, target, **keep, **options)}


@pytest.mark.parametrize("scoring", [None, "neg_log_loss", {"mine": "f1_macro"}])
def test_rows_that_cross_validate_had_in_another_order_are_noticed(scoring):
    results = cross_validated(scoring=scoring)
    assert ek.Evaluation.from_cross_validate(results, X, y).models == ("bayes",)
    for rows in [(X[::-1], y[::-1]), (X, y[::-1])]:
        with pytest.warns(ReliabilityWarning, match="another order"):
            ek.Evaluation.from_cross_validate(results, *rows)


def test_a_scorer_of_ones_own_is_checked_by_a_named_one_beside_it():
    def own(model, X, y):
        return 0.123

    with pytest.warns(ReliabilityWarning, match="add a named metric"):
        ek.Evaluation.from_cross_validate(cross_validated(scoring=own), X, y)
    results = cross_validated(scoring={"own": own, "right": "accuracy"})
    found = ek.Evaluation.from_cross_validate(results, X, y).estimate("accuracy")
    assert found.estimate == pytest.approx(results["bayes"]["test_right"].mean())


@pytest.mark.parametrize(
    "ask", [partial(ek.learning_curve, cv=2), partial(ek.chance_test, cv=2)]
)
def test_every_question_that_fits_minds_pandas_indexes(ask):
    pandas = pytest.importorskip("pandas")
    target = pandas.Series(y)
    with pytest.raises(ValueError, match="index of groups differs"):
        ask(GaussianNB(), X, target, groups=pandas.Series(GROUPS)[::-1])
    with pytest.raises(ValueError, match="index of y differs from that of X"):
        ask(GaussianNB(), pandas.DataFrame(X), target[::-1])


def test_a_chance_test_names_its_one_model_and_its_smallest_pvalue():
    model = make_pipeline(StandardScaler(), GaussianNB())
    found = ek.chance_test(model, X, y, n_permutations=9)
    assert found.model == "GaussianNB"
    assert "cannot fall under 0.1" in found.notes[0]
    named = ek.chance_test({"mine": model}, X, y, n_permutations=19)
    assert (named.model, named.notes) == ("mine", ())
    with pytest.raises(ValueError, match="one model, got 2"):
        ek.chance_test(MODELS, X, y)


def test_a_curve_whose_last_scores_are_equal_does_not_rule_out_a_gain():
    curve = ek.learning_curve(DummyClassifier(strategy="constant", constant=1), X, y)
    low, high = curve.gain_interval
    assert low < curve.gain == 0 < high
    assert "[0, 0]" not in repr(curve)


def given(predictions=GOOD, truth=TRUTH, **options):
    return ek.Evaluation.from_predictions(truth, {"model": predictions}, **options)


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda: given(None), "'model' is None"),
        (lambda: given(np.log(GOOD)), "log-probabilities, pass np.exp"),
        (lambda: given(folds=KFold()), "not a splitter or its splits"),
        (lambda: given(folds=KFold().split(GOOD)), "not a splitter or its splits"),
        (lambda: given(folds=[*KFold().split(GOOD)]), "not a splitter or its splits"),
        (lambda: given(truth=POOR).decision_curve(), "this is a regression"),
        (lambda: given(truth=POOR).calibration(pos_label=1), "Leave it out"),
        (lambda: given([0, 1, 2], [0, 1, 2]).at_threshold(0.2), "y == label"),
        (lambda: given(times=range(200)).add(GaussianNB(), X, y), "as forecasts"),
        (
            lambda: ek.learning_curve(GaussianNB(), X, y, train_sizes=[20.0, 40.0]),
            "floats, which are shares",
        ),
    ],
)
def test_a_slip_is_refused_with_its_own_cause(slip, message):
    with pytest.raises(ValueError, match=message):
        slip()
