import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.tree import DecisionTreeClassifier

from sklearn_evalkit._fit._responses import PREDICT_THE_LIKELIEST, stored_responses
from sklearn_evalkit._splits import make_data

BOTH = ("predict", "predict_proba")
X = np.random.default_rng(0).gamma(2, size=(60, 3))
y = np.array(["c", "a", "b"])[X.argmax(axis=1)]
DATA = make_data(X, y, task="classifier")


def labels_of(model, X):
    responses = stored_responses(model, BOTH, X, DATA)
    assert tuple(responses) == BOTH
    return DATA.classes[responses["predict"]]


@pytest.mark.parametrize("absent", ["", "a"])
@pytest.mark.parametrize("kind", PREDICT_THE_LIKELIEST)
def test_labels_from_probabilities_are_the_models_own(kind, absent):
    model = make_pipeline(MinMaxScaler(), kind())
    if "n_estimators" in model[-1].get_params():
        model[-1].set_params(n_estimators=3, random_state=0)
    model.fit(X[y != absent], y[y != absent])
    assert_array_equal(labels_of(model, X + 0.3), model.predict(X + 0.3))


def test_predict_is_called_only_where_classes_are_nearly_tied():
    clear = KNeighborsClassifier(1).fit(X, y)
    tied = KNeighborsClassifier(2).fit(np.zeros((2, 3)), ["a", "b"])
    clear.predict = tied.predict = lambda X: np.full(len(X), "b")
    assert_array_equal(labels_of(clear, X), y)
    assert set(labels_of(tied, X)) == {"b"}


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, RandomForestClassifier])
def test_trees_break_ties_as_their_own_predict_does(kind):
    options = {} if kind is DecisionTreeClassifier else {"bootstrap": False}
    tied = kind(**options).fit(np.zeros((2, 3)), ["c", "b"])
    assert_array_equal(labels_of(tied, X), tied.predict(X))


def test_a_subclass_may_decide_otherwise():
    class Contrary(GaussianNB):
        def predict(self, X):
            return self.classes_[self.predict_proba(X).argmin(axis=1)]

    model = Contrary().fit(X, y)
    assert_array_equal(labels_of(model, X), model.predict(X))


def test_a_step_that_works_in_place_sees_the_rows_once_for_each_response():
    model = make_pipeline(MinMaxScaler(copy=False), RidgeClassifier()).fit(X.copy(), y)
    found = stored_responses(model, ("predict", "decision_function"), X.copy(), DATA)
    assert_array_equal(found["decision_function"], model.decision_function(X.copy()))
