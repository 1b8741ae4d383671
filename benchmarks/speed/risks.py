"""Validating a risk model."""

from functools import partial

import numpy as np
from scipy.special import expit

import sklearn_evalkit as ek

from ._measure import side_by_side
from ._tables import table
from .growth import _grow


def _validation(n_samples, *, grouped=False, n_repeats=0):
    """Outcomes, risks, 20 centres and an evaluation; on folds if there are repeats."""
    rng = np.random.default_rng(0)
    logits = rng.normal(-1, 1.5, n_samples)
    y, risk = (rng.logistic(size=n_samples) < logits).astype(int), expit(logits)
    patient, folds, given = np.arange(n_samples) // 4, None, risk
    if n_repeats:
        folds = np.array([rng.permutation(n_samples) % 10 for _ in range(n_repeats)])
        given = expit(logits + rng.normal(0, 0.05, folds.shape))
    runs = ek.Evaluation.from_predictions(
        y, {"model": given}, folds=folds, groups=patient if grouped else None
    )
    return y, risk, patient % 20, runs


def _questions(n_samples, **options):
    *_, centre, runs = _validation(n_samples, **options)
    return {
        "calibration": runs.calibration,
        "decision curve, 99 thresholds": runs.decision_curve,
        "AUC in 20 centres": partial(runs.by, centre, "roc_auc"),
        "slope in 20 centres": partial(runs.by, centre, "calibration_slope"),
    }


@table()
def risks():
    """Validating a risk model, from 10,000 rows to 100,000"""
    for setting, options in [
        ("Test set", {}),
        ("Test set with groups", {"grouped": True}),
        ("2 x 10 folds", {"n_repeats": 2}),
    ]:
        small, large = _questions(10_000, **options), _questions(100_000, **options)
        for name in small:
            yield f"{setting}: {name}", partial(_grow, [small[name], large[name]])


def _against_dcurves():
    import pandas as pd
    from dcurves import dca

    y, risk, _, _ = _validation(100_000)
    frame, thresholds = pd.DataFrame({"y": y, "model": risk}), np.arange(1, 100) / 100

    def ours():
        return ek.Evaluation.from_predictions(y, {"model": risk}).decision_curve()

    peer = partial(dca, frame, "y", ["model"], thresholds=list(thresholds))
    theirs = peer().query("model == 'model'").net_benefit
    # We treat a risk that equals the threshold up to rounding, and dcurves may not.
    clear = np.abs(risk[:, None] - thresholds).min(axis=0) > 1e-7
    np.testing.assert_allclose(ours().net_benefit[0][clear], theirs[clear], atol=1e-12)
    return side_by_side(ours, peer)


@table()
def decision_curve():
    """A decision curve with intervals, against one without from dcurves 1.1.7"""
    yield "100,000 rows, 99 thresholds", _against_dcurves
