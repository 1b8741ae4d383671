"""Methods that a meta-estimator delegates to the model that it has fitted."""

from collections.abc import Callable
from typing import Any

from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

_DOCSTRING = """Call `{name}` of `{attribute}`, if it has that method.

Parameters
----------
X : array-like, sparse matrix or data frame of shape (n_samples, ...)
    Whatever that model takes.
**params
    Passed on.

Returns
-------
array-like
    What that model returns.
"""


def handed_on(
    owner: str, attribute: str, is_offered: Callable[[Any, str], bool], name: str
) -> Any:
    """The method `name` of the class `owner`, where ``is_offered(self, name)``."""

    def method(self: Any, X: Any, **params: Any) -> Any:
        check_is_fitted(self)
        return getattr(getattr(self, attribute), name)(X, **params)

    method.__name__ = name  # scikit-learn dispatches on it
    method.__qualname__ = f"{owner}.{name}"
    method.__doc__ = _DOCSTRING.format(name=name, attribute=attribute)
    return available_if(lambda self: is_offered(self, name))(method)
