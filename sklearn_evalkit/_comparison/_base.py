"""What the two comparison evaluators share: each model is fitted once."""

from collections.abc import Callable, Sequence
from typing import Any, Self

from .._fit import Evaluator, Job, run
from .._notes import warn_of
from .._utils._validation import draw_seed
from ._methods import METHODS, Method
from ._scores import ModelScores
from ._verdict import check_margin


class Comparison(Evaluator):
    """Fits the models on a method's plans, and stores a result for each metric."""

    def _scoring(self) -> Any:
        if self.scoring is None and isinstance(self.method, str):
            return getattr(METHODS.get(self.method), "scoring", None)
        return self.scoring

    def _compare(
        self,
        method: Method,
        judge: Callable[[Sequence[ModelScores]], Any],
        keys: Sequence[str],
        X: Any,
        *arguments: Any,
        margin: float | None = None,
    ) -> Self:
        """`judge` makes one metric's result; `keys` name the models in `record_`."""
        data, models = self._prepare(X, *arguments)
        seed = draw_seed(self.random_state)
        # Under metadata routing, each model's metrics may have weights of their own.
        metrics = [metric for model in models for metric in model.metrics]
        for metric in metrics:
            check_margin(margin, metric)
        plans = method.plans(self.cv, data, metrics, seed)
        # One seed for all, so that two copies of a random model stay identical.
        jobs = [Job(data, model, plan, seed) for model in models for plan in plans]
        flat = run(jobs, **self._run_options())
        records = [flat[i : i + len(plans)] for i in range(0, len(flat), len(plans))]
        results = {
            metric.name: judge(
                [ModelScores.from_records(own, index, seed) for own in records]
            )
            for index, metric in enumerate(models[0].metrics)
        }
        warn_of(note for result in results.values() for note in result.notes)
        return self._store(
            X,
            result_=next(iter(results.values())),
            results_=results,
            record_={key: own[0] for key, own in zip(keys, records, strict=True)},
        )
