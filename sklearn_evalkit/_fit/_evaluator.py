"""What the estimator-style evaluators share."""

from collections.abc import Mapping
from typing import Any, Self

from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.utils.validation import validate_data

from .._splits import Dataset
from .._utils._estimators import tags_of
from ._problem import Model, build_router, prepare
from ._whole_units import OuterUnits

_RUN_OPTIONS = ("n_jobs", "verbose", "shortcuts", "error_score")


class Evaluator(MetaEstimatorMixin, BaseEstimator):
    """Base class. `fit` calls `_prepare`, runs jobs, and ends with `_store`."""

    # Set on a clone that is itself being evaluated on groups or on a resample.
    _outer_units: OuterUnits | None = None

    def _estimators(self) -> Mapping[str, Any]:
        """The models to fit, under the names that messages give them."""
        return {type(self.estimator).__name__: self.estimator}

    def _scoring(self) -> Any:
        return self.scoring

    def _prepare(
        self, X: Any, y: Any, groups: Any, sample_weight: Any, params: dict[str, Any]
    ) -> tuple[Dataset, list[Model]]:
        if groups is None and self._outer_units is not None:
            groups = self._outer_units.as_groups(X)
        return prepare(
            self._estimators(),
            X,
            y,
            scoring=self._scoring(),
            groups=groups,
            sample_weight=sample_weight,
            params=params,
            pos_label=vars(self).get("pos_label"),
            estimand=vars(self).get("estimand", "auto"),
        )

    def _run_options(self) -> dict[str, Any]:
        """The keywords of `run` that this evaluator has."""
        return {name: vars(self)[name] for name in _RUN_OPTIONS if name in vars(self)}

    def _store(self, X: Any, **fitted: Any) -> Self:
        """Replace the fitted attributes all at once, so none is ever half set."""
        seen = BaseEstimator()
        try:
            validate_data(seen, X, skip_check_array=True)
        except (TypeError, ValueError):  # column names that only scikit-learn refuses
            seen.n_features_in_ = X.shape[1]
        kept = {k: v for k, v in vars(self).items() if not _is_fitted_name(k)}
        self.__dict__ = kept | vars(seen) | fitted
        return self

    def get_metadata_routing(self) -> Any:
        """Return how `fit` routes metadata to the estimators and the scorers.

        Returns
        -------
        sklearn.utils.metadata_routing.MetadataRouter
        """
        return build_router(type(self).__name__, self._estimators(), self._scoring())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        try:
            inner = [tags_of(estimator) for estimator in self._estimators().values()]
        except (TypeError, ValueError):  # fit reports bad arguments; repr must not
            return tags
        for name in ("sparse", "allow_nan", "pairwise"):
            shared = all(t is not None and getattr(t.input_tags, name) for t in inner)
            setattr(tags.input_tags, name, shared)
        return tags


def _is_fitted_name(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")
