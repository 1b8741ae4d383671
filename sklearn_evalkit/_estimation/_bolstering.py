"""Bolstered estimates, from the share of each row's kernel that each class gets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._fit import Job, Split, stored_response
from .._notes import Note
from .._notes import estimating as say
from .._predictions import (
    Metric,
    PredictionBatch,
    Predictions,
    Replay,
    as_number,
    takes_keyword,
)
from .._uncertainty import Estimate, mean_score
from .._utils._compat import scorer_parts
from .._utils._estimators import last_step
from ..stats._one_model._bolstering import bolstering_widths, positive_mass
from ._base import PlannedMethod
from ._features import like_features, numeric_features

_BLOCK_VALUES = 2**20
_N_CHECKS = 50
_NEAR_ZERO = 0.01
# On features of one scale, a kernel is at most about 1.5 times as wide as they are.
_TOO_WIDE = 3
# Kernels that add less than this to the training error have done no harm.
_HARMLESS = 0.1


def kernel_widths(planned: PlannedMethod) -> np.ndarray:
    """The widths for features that `numeric_features` has accepted."""
    data, kernel, X = planned.data, planned.options.kernel, planned.shared["features"]
    labels = np.zeros(len(X)) if data.codes is None else data.y
    by_class = planned.name != "bolstered_loo"
    return planned.once(
        ("widths", kernel, by_class),
        lambda: bolstering_widths(X, labels if by_class else None, kernel=kernel),
    )


def scale_notes(planned: PlannedMethod) -> tuple[Note, ...]:
    """A warning if spherical kernels are much wider than some features' spread."""
    X = planned.shared["features"]
    spreads = planned.once("spreads", lambda: X.std(axis=0)[np.ptp(X, axis=0) > 0])
    width = kernel_widths(planned).mean()
    n_drowned = np.count_nonzero(width > _TOO_WIDE * spreads)
    if planned.options.kernel != "spherical" or not n_drowned:
        return ()
    options = type(planned.options).__name__
    return (say.kernels_too_wide(options, int(n_drowned), X.shape[1]),)


def _drowns_a_direction(planned: PlannedMethod) -> bool:
    """Whether correlation leaves the rows far thinner than the kernels on some axis."""
    X, widths = planned.shared["features"], kernel_widths(planned).mean(axis=0)
    scaled = (X - X.mean(axis=0))[:, widths > 0] / widths[widths > 0]
    spreads = np.linalg.svd(scaled, compute_uv=False) / np.sqrt(len(X))
    # No model can lean on an axis along which the rows do not vary at all.
    spreads = spreads[spreads > 1e-8]
    # Marchenko and Pastur's lower edge: how thin chance alone makes the thinnest axis.
    by_chance = 1 - np.sqrt(len(spreads) / len(X))
    return bool(np.any(_TOO_WIDE * spreads < by_chance))


@dataclass(frozen=True, eq=False, repr=False)
class _KernelMass:
    """The hook: a (test rows, classes) table of shares, and whether it is exact."""

    X: np.ndarray
    widths: np.ndarray
    closed_form: bool
    n_draws: int

    def __call__(self, model: Any, split: Split) -> tuple[np.ndarray, bool]:
        data, rng = split.data, split.rng()
        assert data.classes is not None
        X, widths, n_classes = (
            self.X[split.test],
            self.widths[split.test],
            len(data.classes),
        )

        def respond(points: np.ndarray, method: str = "predict") -> np.ndarray:
            return stored_response(model, method, like_features(points, data), data)

        if self.closed_form and n_classes == 2:
            rule = _linear_rule(model, self.X, respond)
            if rule is not None and _is_borne_out(
                *rule, X, widths, respond, split.rng(2)
            ):
                positive = positive_mass(X, *rule, widths)
                return np.column_stack([1 - positive, positive]), True

        counts = np.zeros((len(X), n_classes))
        n_points, step = len(X) * self.n_draws, max(1, _BLOCK_VALUES // X.shape[1])
        for start in range(0, n_points, step):
            rows = np.arange(start, min(start + step, n_points)) // self.n_draws
            np.add.at(counts, (rows, respond(rng.normal(X[rows], widths[rows]))), 1)
        return counts / self.n_draws, False


def _linear_rule(
    model: Any, X: np.ndarray, respond: Callable[..., np.ndarray]
) -> tuple[np.ndarray, float] | None:
    """The coefficients and intercept that the model has, if it is linear in `X`."""
    model = getattr(model, "best_estimator_", model)
    n_features = X.shape[1]
    if np.shape(getattr(model, "centroids_", ())) == (2, n_features):
        coef = model.centroids_[1] - model.centroids_[0]
        return coef, -float(coef @ model.centroids_.mean(axis=0))
    if not (hasattr(last_step(model), "coef_") and hasattr(model, "decision_function")):
        return None
    centre = X.mean(axis=0)
    at_centre = respond(centre[None], "decision_function")[0]
    if np.shape(getattr(model, "coef_", ())) in [(n_features,), (1, n_features)]:
        coef = np.ravel(model.coef_)
    else:
        # Earlier steps may be affine too: take one step along each feature.
        steps = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1)
        coef, features = np.empty(n_features), np.arange(n_features)
        for block in np.array_split(features, 1 + n_features**2 // _BLOCK_VALUES):
            moved = centre + (block[:, None] == features) * steps
            coef[block] = (respond(moved, "decision_function") - at_centre) / steps[
                block
            ]
    if np.shape(coef) != (n_features,) or coef.dtype == object:
        return None
    return coef, float(at_centre - coef @ centre)


def _is_borne_out(
    coef: np.ndarray,
    intercept: float,
    X: np.ndarray,
    widths: np.ndarray,
    respond: Callable[..., np.ndarray],
    rng: np.random.Generator,
) -> bool:
    """Whether the model follows the rule in the kernels, and just off its boundary."""
    if not coef.any():
        return False
    rows = rng.integers(len(X), size=_N_CHECKS)
    points = rng.normal(X[rows], widths[rows])
    margins = points @ coef + intercept
    nudge = 1e-4 * np.abs(margins).mean()
    moved = [
        points - np.outer(margins + side * nudge, coef / (coef @ coef))
        for side in (-1, 1)
    ]
    points = np.vstack([points, *moved])
    return np.array_equal(respond(points), points @ coef + intercept > 0)


def check_bolstering(planned: PlannedMethod, metrics: Sequence[Metric]) -> None:
    if planned.data.codes is None:
        raise ValueError(
            f"method={planned.name!r} counts misclassified kernel mass, so it needs a "
            "classifier with one label per row. Use 'cv' or '.632+'."
        )
    for metric in metrics:
        parts = scorer_parts(metric.scorer)
        weighs = parts is not None and takes_keyword(parts.function, "sample_weight")
        plain = metric.params.keys() <= {"sample_weight"}
        if metric.responses != ("predict",) or not weighs or not plain:
            raise ValueError(
                f"method={planned.name!r} gives a weighted table of true against "
                f"predicted labels, from which {metric.name!r} cannot be computed. "
                "Score with 'error', 'ber' or 'macro_f', or use method='.632+'."
            )


def bolstering_job(planned: PlannedMethod, job: Job) -> Job:
    X, options = numeric_features(planned, job.model.estimator), planned.options
    widths, settings = kernel_widths(planned), (options.closed_form, options.n_draws)
    key = "mass", id(widths), settings
    return replace(
        job, probe=planned.once(key, lambda: _KernelMass(X, widths, *settings))
    )


def bolstered_estimate(
    planned: PlannedMethod, fits: Predictions, metric: Metric
) -> Estimate:
    record, data = fits.main, planned.data
    predictions = record.predictions().segments(~record.failed)
    masses, exact = zip(*filter(None, record.probed), strict=True)
    mass, true = np.vstack(masses), data.targets[predictions.rows]
    predicted = predictions.responses["predict"]
    wrong, one_hot = predicted != true, np.eye(mass.shape[1])
    added_error = 1 - mass[np.arange(len(true)), true].mean() - wrong.mean()
    if planned.name == "semi_bolstered":
        mass[wrong] = one_hot[predicted[wrong]]
    if metric.weights is not None:
        mass *= metric.weights[predictions.rows, None]

    value = mean_score(_score_table(metric, one_hot[true].T @ mass), metric)
    how = "closed form" if all(exact) else f"{planned.options.n_draws} draws per row"
    resubstitutes = planned.name != "bolstered_loo"
    apparent = (
        mean_score(record.split_scores(metric), metric) if resubstitutes else None
    )
    return Estimate(
        estimate=value,
        terms={"apparent": apparent},
        detail=f"{planned.options.kernel} kernels, {how}",
        notes=_notes(planned, wrong.mean() if resubstitutes else None, added_error),
    )


def _score_table(metric: Metric, table: np.ndarray) -> np.ndarray:
    """Score a table of true against predicted classes as one weighted row per cell."""
    data = metric.data
    true, predicted = np.nonzero(table)
    rows = np.unique(data.targets, return_index=True)[1][true]
    responses, weights = {"predict": predicted}, table[true, predicted]
    if metric.formula is not None:
        cells = PredictionBatch(rows, np.array([0, len(rows)]), responses)
        return replace(metric, params={}).score_reweighted(cells, weights[None])
    replay = Replay(data, rows, responses)
    value = metric.scorer(replay, rows, data.y[rows], sample_weight=weights)
    return np.array([metric.sign * as_number(value, metric.name)])


def _notes(
    planned: PlannedMethod, training_error: float | None, added_error: float
) -> tuple[Note, ...]:
    n_rows, n_features = planned.shared["features"].shape
    notes = list(scale_notes(planned))
    if not notes and added_error > _HARMLESS and _drowns_a_direction(planned):
        notes.append(say.kernels_leave_the_data(planned.name))
    if training_error is not None and training_error < _NEAR_ZERO:
        notes.append(say.bolstered_model_memorises(planned.name, training_error))
    if planned.options.kernel == "spherical" and n_features > n_rows:
        notes.append(say.more_features_than_rows(n_features, n_rows))
    if training_error is not None and planned.data.groups is not None:
        notes.append(say.no_group_held_out(planned.name))
    return tuple(notes)
