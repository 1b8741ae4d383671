import joblib
import numpy as np
import pytest
from sklearn import clone, config_context
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from sklearn_evalkit._fit._cloning import cloner
from tests.samples import classification

X, y = classification()


@pytest.mark.parametrize(
    "estimator",
    [
        SVC(C=3, class_weight={0: 2}),
        Ridge().fit(X, y),
        GaussianNB(priors=np.array([0.3, 0.7])),
        make_pipeline(StandardScaler(with_mean=False), "passthrough", SVC()),
        make_pipeline(StandardScaler().set_output(transform="default"), SVC()),
        make_column_transformer((StandardScaler(), [0, 1])),
        GridSearchCV(Ridge(), {"alpha": [1, 2]}, cv=KFold(3)),
    ],
)
def test_copies_equal_clones(estimator):
    assert joblib.hash(cloner(estimator)()) == joblib.hash(clone(estimator))


def test_copies_share_nothing_that_can_change():
    original = make_pipeline(StandardScaler(), GaussianNB(priors=[0.5, 0.5]))
    make = cloner(original)
    first = make().fit(X, y)
    first[-1].priors[0] = 9
    first.steps.pop()
    for other in (make(), original):
        assert other[-1].priors == [0.5, 0.5]
        assert not hasattr(other[0], "mean_")


def test_metadata_requests_and_custom_cloning_are_kept():
    with config_context(enable_metadata_routing=True):
        copy = cloner(Ridge().set_fit_request(sample_weight="w"))()
        assert copy.get_metadata_routing().fit.requests == {"sample_weight": "w"}
    frozen = FrozenEstimator(Ridge().fit(X, y))
    assert cloner(make_pipeline(frozen))()[0] is frozen
