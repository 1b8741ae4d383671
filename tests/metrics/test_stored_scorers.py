"""Scorers of the first release keep their checkpoint keys, and their pickles load."""

import pickle

import pytest
from sklearn import metrics as skm

from sklearn_evalkit import metrics
from sklearn_evalkit._fit._fingerprint import fingerprint


def unpickled(name, module="_classification"):
    """What a pickle of the first release refers to."""
    return pickle.loads(f"csklearn_evalkit.metrics.{module}\n{name}\n.".encode())


# The first release's digests. Those of whole scorers depend on scikit-learn's version.
DIGESTS = {
    "balanced_error_rate": "6b757234aa506673",
    "brier_loss": "5bd165ad4cc6597f",
    "macro_f_score": "5095c143ab0cedc1",
    "negative_predictive_value": "07b4859b651aba5e",
    "sensitivity_score": "7d6171769687a870",
    "specificity_score": "142e6d9f630b68c0",
}
LOSS = {"greater_is_better": False}
OF_PROBABILITIES = LOSS | {"response_method": "predict_proba"}
RELEASED = {
    "ber": (unpickled("balanced_error_rate"), LOSS),
    "neg_ber": (unpickled("balanced_error_rate"), LOSS),
    "macro_f": (unpickled("macro_f_score"), {}),
    "micro_f": (skm.fbeta_score, {"beta": 1.0, "average": "micro"}),
    "sensitivity": (unpickled("sensitivity_score"), {}),
    "specificity": (unpickled("specificity_score"), {}),
    "ppv": (skm.precision_score, {}),
    "npv": (unpickled("negative_predictive_value"), {}),
    "mse": (skm.mean_squared_error, LOSS),
    "rmse": (skm.root_mean_squared_error, LOSS),
    "mae": (skm.mean_absolute_error, LOSS),
    "log_loss": (skm.log_loss, OF_PROBABILITIES),
    "brier": (unpickled("brier_loss"), OF_PROBABILITIES),
}


def released(name, **options):
    function, arguments = RELEASED[name]
    return skm.make_scorer(function, **arguments, **options)


def test_our_functions_keep_their_digests():
    assert {name: fingerprint(unpickled(name))[:16] for name in DIGESTS} == DIGESTS


@pytest.mark.parametrize("options", [{}, {"sample_weight": None}])
@pytest.mark.parametrize("name", RELEASED)
def test_a_named_scorer_keeps_its_key(name, options):
    scorer = metrics.get_scorer(name, **options)
    assert fingerprint(scorer) == fingerprint(released(name, **options))


@pytest.mark.parametrize("name", ["ber", "macro_f", "micro_f"])
def test_an_exported_scorer_keeps_its_key(name):
    assert fingerprint(getattr(metrics, f"{name}_scorer")) == fingerprint(
        released(name)
    )


def test_the_error_scorer_and_scikit_learns_with_options_keep_their_keys():
    error = object.__new__(unpickled("ErrorScorer", "_scorers"))
    error.for_classifier = skm.make_scorer(skm.zero_one_loss, **LOSS)
    error.for_regressor = released("mse")
    assert fingerprint(metrics.get_scorer("error")) == fingerprint(error)
    options = {"response_method": ("predict",), "average": "binary", "pos_label": "a"}
    f1 = skm.make_scorer(skm.f1_score, **options)
    assert fingerprint(metrics.get_scorer("f1", pos_label="a")) == fingerprint(f1)
