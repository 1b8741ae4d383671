"""Refitting a selector's winner, and delegating `predict` and the like to it."""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from .._fit import Evaluator, Job, Model, Split, handed_on, run
from .._splits import Dataset, Plan, resubstitution_plan
from .._utils._estimators import tags_of


def refit_on_all_rows(
    data: Dataset, model: Model, searched: Plan, seed: int
) -> tuple[Any, float]:
    """Fit the winner on all rows. Return it and the seconds that the fit took."""
    plan = resubstitution_plan(data)
    if searched.forward_times is not None:
        # Early stopping and inner searches then validate on the latest rows, as they
        # did while the candidates were compared.
        plan = replace(plan, design=searched.design, times=searched.times)
    unscored = Model(model.name, model.estimator, model.fit_params, [])
    job = Job(data, unscored, plan, seed, probe=_the_model)
    (record,) = run([job], n_jobs=1, verbose=False)
    return record.probed[0], float(record.fit_times[0])


def _the_model(fitted: Any, split: Split) -> Any:
    return fitted


def _is_offered(self: "Refitted", name: str) -> bool:
    self._require_refit(name)
    return hasattr(getattr(self, "best_estimator_", self.estimator), name)


_handed_on = partial(handed_on, "ModelSelector", "best_estimator_", _is_offered)


class Refitted(Evaluator):
    """An evaluator that, once fitted, acts as its `best_estimator_`."""

    predict: Callable[..., Any] = _handed_on("predict")
    predict_proba: Callable[..., Any] = _handed_on("predict_proba")
    predict_log_proba: Callable[..., Any] = _handed_on("predict_log_proba")
    decision_function: Callable[..., Any] = _handed_on("decision_function")
    score_samples: Callable[..., Any] = _handed_on("score_samples")
    transform: Callable[..., Any] = _handed_on("transform")
    inverse_transform: Callable[..., Any] = _handed_on("inverse_transform")

    @property
    def classes_(self) -> Any:
        """The class labels of the refitted winner."""
        self._require_refit("classes_")
        return self.best_estimator_.classes_

    def _require_refit(self, name: str) -> None:
        if not self.refit:
            raise AttributeError(
                f"{name} needs the refitted winner, but refit=False. Use refit=True, "
                "or fit an estimator with best_params_."
            )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        estimator = getattr(self, "best_estimator_", self.estimator)
        if isinstance(estimator, type) or (inner := tags_of(estimator)) is None:
            return tags
        for name in ("estimator_type", "classifier_tags", "regressor_tags"):
            setattr(tags, name, copy.deepcopy(getattr(inner, name)))
        tags.transformer_tags = copy.deepcopy(inner.transformer_tags)
        tags.target_tags.multi_output = inner.target_tags.multi_output
        return tags
