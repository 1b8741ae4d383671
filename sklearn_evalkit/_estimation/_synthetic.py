"""Bootstraps that fit on made-up rows: smoothed and parametric."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._fit import Job, Split
from .._predictions import Metric, Predictions, as_number
from .._splits import OTHER, Dataset, plan_from_splits
from .._uncertainty import Estimate, mean_score, undefined_notes
from .._utils._arrays import count_rows, take_rows
from .._utils._memory import require_memory
from ._base import PlannedMethod
from ._bolstering import kernel_widths, scale_notes
from ._bootstrap import out_of_bag_estimate
from ._features import like_features, numeric_features
from ._held_out import apparent_score


@dataclass(frozen=True, eq=False, repr=False)
class _AddNoise:
    X: np.ndarray
    widths: np.ndarray

    def __call__(self, split: Split) -> tuple[Any, Any]:
        rows, data = split.train, split.data
        noisy = split.rng().normal(self.X[rows], self.widths[rows])
        return like_features(noisy, data), take_rows(data.given_y, rows)


def smoothed_job(planned: PlannedMethod, job: Job) -> Job:
    X = numeric_features(planned, job.model.estimator)
    return replace(job, resample=_AddNoise(X, kernel_widths(planned)))


def smoothed_estimate(
    planned: PlannedMethod, fits: Predictions, metric: Metric
) -> Estimate:
    out_of_bag = out_of_bag_estimate(planned, fits, metric)
    detail = f"{planned.options.kernel} kernels"
    return replace(
        out_of_bag, detail=detail, notes=out_of_bag.notes + scale_notes(planned)
    )


class _Gaussians:
    """One Gaussian for each class; for a regressor, one over X and y together."""

    def __init__(self, X: np.ndarray, data: Dataset) -> None:
        if data.codes is None:
            parts = [np.column_stack([X, data.y])]
        else:
            parts = [X[data.codes == code] for code in range(data.codes.max() + 1)]
        self.sizes = np.array([len(part) for part in parts])
        self.means = [part.mean(axis=0) for part in parts]
        # A square root of the covariance that exists even when that is singular.
        self.roots = [
            np.linalg.qr(part - mean, mode="r") / np.sqrt(len(part) - 1)
            for part, mean in zip(parts, self.means, strict=True)
        ]
        self.n_features = X.shape[1]

    def draw(
        self, n_rows: int, rng: np.random.Generator, data: Dataset
    ) -> tuple[Any, Any]:
        sizes = np.rint(n_rows * self.sizes / self.sizes.sum()).astype(int).clip(1)
        order = rng.permutation(sizes.sum())
        values = np.vstack(
            [
                mean + rng.standard_normal((size, len(root))) @ root
                for size, mean, root in zip(sizes, self.means, self.roots, strict=True)
            ]
        )[order]
        if data.classes is None:
            y = values[:, self.n_features :].reshape(-1, *data.y.shape[1:])
        else:
            y = np.repeat(data.classes, sizes)[order]
        return like_features(values[:, : self.n_features], data), y


@dataclass(frozen=True, eq=False, repr=False)
class _Simulation:
    """The two hooks of the parametric bootstrap."""

    source: _Gaussians | Callable[[int, Any], tuple[Any, Any]]
    n_test: int
    scorers: list[tuple[str, int, Any, dict[str, Any]]]

    def training_set(self, split: Split) -> tuple[Any, Any]:
        return self._draw(split.data.n_samples, split.rng(1), split.data)

    def gaps(self, model: Any, split: Split) -> dict[str, float]:
        """For each metric, the score on fresh rows less that on the training set."""
        fresh = self._draw(self.n_test, split.rng(2), split.data)
        seen = self.training_set(split)
        return {
            name: sign * as_number(scorer(model, *fresh, **params), name)
            - sign * as_number(scorer(model, *seen, **params), name)
            for name, sign, scorer, params in self.scorers
        }

    def _draw(
        self, n_rows: int, rng: np.random.Generator, data: Dataset
    ) -> tuple[Any, Any]:
        if isinstance(self.source, _Gaussians):
            return self.source.draw(n_rows, rng, data)
        state = rng.bit_generator.state
        drawn = self.source(n_rows, rng)
        is_pair = isinstance(drawn, tuple | list) and len(drawn) == 2
        if not is_pair or any(count_rows(part) != n_rows for part in drawn):
            raise ValueError(
                f"generator({n_rows}, rng) must return (X, y), each of {n_rows} rows."
            )
        if rng.bit_generator.state == state:
            raise ValueError(
                "generator must take all its random numbers from the rng that it is "
                "given, so that a training set can be drawn again."
            )
        return drawn


def check_parametric(planned: PlannedMethod, metrics: Sequence[Metric]) -> None:
    data = planned.data
    if data.groups is not None or data.sample_weight is not None:
        raise ValueError(
            "method='parametric_bootstrap' simulates independent rows, which have no "
            "groups and no sample_weight. Use 'optimism' or '.632+'."
        )
    for metric in metrics:
        planned.refuse_a_total(metric)
    n_test, n_features = planned.options.n_test, getattr(data.X, "shape", (1,))[-1]
    # The draw, its shuffled copy and the model's own.
    n_bytes = 3 * 8 * n_test * n_features
    require_memory(f"{n_test:,} simulated rows", n_bytes, "Lower n_test.")
    if planned.options.generator is not None or data.task == "regressor":
        return
    if data.codes is None or np.bincount(data.codes).min() < 2:
        raise ValueError(
            "method='parametric_bootstrap' fits a Gaussian to each class, so it needs "
            "one label per row and 2 rows of every class. Pass "
            "ParametricBootstrapMethod(generator=...), or use 'optimism' or '.632+'."
        )


def parametric_job(planned: PlannedMethod, job: Job) -> Job:
    data, model, source = planned.data, job.model, planned.options.generator
    for params in (model.fit_params, *(metric.params for metric in model.metrics)):
        first_row = data.slice_params(params, np.arange(1))
        if per_row := [name for name in params if first_row[name] is not params[name]]:
            raise ValueError(
                f"method='parametric_bootstrap' simulates new rows, which {per_row[0]} "
                "has no values for. Use 'optimism' or '.632+'."
            )
    if source is None:
        X = numeric_features(planned, model.estimator)
        source = planned.once("gaussians", lambda: _Gaussians(X, data))
    scorers = [(m.name, m.sign, m.scorer, m.params) for m in model.metrics]
    simulation = _Simulation(source, planned.options.n_test, scorers)
    rows = np.arange(data.n_samples)
    rounds = planned.once(
        ("rounds", len(planned.plan)),
        lambda: plan_from_splits([(rows, rows)] * len(planned.plan), len(rows), OTHER),
    )
    return replace(
        job,
        model=replace(model, metrics=[]),  # nothing is predicted on the real rows
        plan=rounds,
        resample=simulation.training_set,
        probe=simulation.gaps,
    )


def parametric_estimate(
    planned: PlannedMethod, fits: Predictions, metric: Metric
) -> Estimate:
    record, apparent = fits.main, apparent_score(fits, metric)
    gaps = np.array([g[metric.name] if g else np.nan for g in record.probed])
    return Estimate(
        estimate=apparent + mean_score(gaps, metric),
        terms={"apparent": apparent},
        notes=undefined_notes(gaps, record, metric),
    )
