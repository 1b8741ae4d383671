"""What the two comparison evaluators share: each model is fitted once."""

from collections.abc import Callable, Sequence
from typing import Any, Self

from .._fit import Evaluator, Job, open_checkpoint, run
from .._notes import keeping_warnings, warn_of
from .._predictions import Metric, Predictions
from ._methods import METHODS, Method
from ._verdict import check_margin


class Comparison(Evaluator):
    """Fits the models on a method's splits, and stores a result for each metric."""

    def _scoring(self) -> Any:
        if self.scoring is None and isinstance(self.method, str):
            return getattr(METHODS.get(self.method), "scoring", None)
        return self.scoring

    def _compare(
        self,
        method: Method,
        ask: Callable[[Predictions, dict[str, Metric]], Any],
        keys: Sequence[str],
        X: Any,
        *arguments: Any,
        margin: float | None = None,
    ) -> Self:
        """`ask` makes one metric's result; `keys` name the models in `record_`."""
        with keeping_warnings() as raised:
            data, models = self._prepare(X, *arguments)
            # Under metadata routing, each model's metrics may have their own weights.
            metrics = [metric for model in models for metric in model.metrics]
            for metric in metrics:
                check_margin(margin, metric)
            checkpoint, seed = open_checkpoint(self.checkpoint, self.random_state)
            plans = method.plans(self.cv, data, metrics, seed)
            # One seed for all, so that two copies of a random model stay identical.
            jobs = [
                Job(data, model, plan, seed, training_sample=True)
                for plan in plans
                for model in models
            ]
            records = run(jobs, checkpoint=checkpoint, **self._run_options())
        predictions = Predictions(
            records={record.name: record for record in records[: len(models)]},
            extra={record.name: record for record in records[len(models) :]},
            seed=seed,
        ).noting(raised)
        results = {
            metric.name: ask(
                predictions, {m.name: m.metrics[index].as_reported() for m in models}
            )
            for index, metric in enumerate(models[0].metrics)
        }
        warn_of(note for result in results.values() for note in result.notes)
        return self._store(
            X,
            result_=next(iter(results.values())),
            results_=results,
            record_=dict(zip(keys, predictions.records.values(), strict=True)),
        )
